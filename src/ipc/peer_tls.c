#include "ipc/peer_tls.h"

#include "base/heap.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	READ_AHEAD_BYTES = 128 << 10
};

static const char other_identity[] =
	"it runs another version of Turnpike, or gives the members other identifiers";

struct tp_peer_tls {
	SSL_CTX *context;
	struct tp_cluster_key key;
	/* The handshake proves the key for this text alone, which says who dials whom and why. */
	char *identity;
	bool is_dialler;
};

static struct tp_peer_tls *owner_of(const SSL *session)
{
	return SSL_CTX_get_app_data(SSL_get_SSL_CTX(session));
}

static SSL_SESSION *make_shared_key(SSL *session)
{
	static const unsigned char aes_128_gcm_sha256[] = {0x13, 0x01};
	const struct tp_cluster_key *key = &owner_of(session)->key;
	SSL_SESSION *shared = SSL_SESSION_new();

	if (shared && SSL_SESSION_set1_master_key(shared, key->bytes, sizeof(key->bytes)) &&
	    SSL_SESSION_set_cipher(shared, SSL_CIPHER_find(session, aes_128_gcm_sha256)) &&
	    SSL_SESSION_set_protocol_version(shared, TLS1_3_VERSION))
		return shared;
	SSL_SESSION_free(shared);
	return NULL;
}

static int offer_key(SSL *session, const EVP_MD *digest, const unsigned char **identity,
		     size_t *size, SSL_SESSION **shared)
{
	(void)digest;
	*identity = (const unsigned char *)owner_of(session)->identity;
	*size = strlen(owner_of(session)->identity);
	*shared = make_shared_key(session);
	return *shared != NULL;
}

static int find_key(SSL *session, const unsigned char *identity, size_t size, SSL_SESSION **shared)
{
	const char *expected = owner_of(session)->identity;

	if (size != strlen(expected) || memcmp(identity, expected, size) != 0) {
		SSL_set_app_data(session, other_identity);
		return 0;
	}
	*shared = make_shared_key(session);
	return *shared != NULL;
}

static bool configure(SSL_CTX *context)
{
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
	SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_mode(context,
			 SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_CTX_set_read_ahead(context, 1);
	SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD_BYTES);
	return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") &&
	       SSL_CTX_set1_groups_list(context, "X25519:P-256") &&
	       SSL_CTX_set_num_tickets(context, 0) && SSL_CTX_set_max_early_data(context, 0);
}

struct tp_peer_tls *tp_peer_tls_create(const struct tp_peer_link_terms *terms,
				       struct tp_error *error)
{
	unsigned own = terms->cluster->self->id, other = tp_cluster_peer(terms->cluster)->id;
	struct tp_peer_tls *tls = tp_allocate(1, sizeof(*tls));

	tls->key = *terms->key;
	tls->is_dialler = tp_peer_is_dialler(terms->cluster);
	tls->identity = tp_format("turnpike/1 %s from %u to %u", terms->purpose, MIN(own, other),
				  MAX(own, other));
	tls->context = SSL_CTX_new(tls->is_dialler ? TLS_client_method() : TLS_server_method());
	if (!tls->context || !configure(tls->context)) {
		tp_peer_tls_destroy(tls);
		tp_fail(error, "OpenSSL does not offer TLS 1.3 with AES-GCM");
		return NULL;
	}
	SSL_CTX_set_app_data(tls->context, tls);
	if (tls->is_dialler) {
		SSL_CTX_set_psk_use_session_callback(tls->context, offer_key);
		/* Nobody is trusted, so no certificate can take the key's place. */
		SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
	} else {
		SSL_CTX_set_psk_find_session_callback(tls->context, find_key);
	}
	return tls;
}

void tp_peer_tls_destroy(struct tp_peer_tls *tls)
{
	if (!tls)
		return;
	SSL_CTX_free(tls->context);
	explicit_bzero(&tls->key, sizeof(tls->key));
	free(tls->identity);
	free(tls);
}

SSL *tp_peer_tls_begin(struct tp_peer_tls *tls, int socket)
{
	SSL *session = SSL_new(tls->context);

	if (!session || !SSL_set_fd(session, socket)) {
		SSL_free(session);
		return NULL;
	}
	if (tls->is_dialler)
		SSL_set_connect_state(session);
	else
		SSL_set_accept_state(session);
	return session;
}

const char *tp_peer_tls_explain(SSL *session, int code, int system_error)
{
	int reason = ERR_GET_REASON(ERR_peek_error());

	ERR_clear_error();
	if (SSL_get_app_data(session))
		return SSL_get_app_data(session);
	if (code == SSL_ERROR_SYSCALL && system_error == ECONNREFUSED)
		return "the connection was refused";
	if (code == SSL_ERROR_SYSCALL && system_error && system_error != EPIPE &&
	    system_error != ECONNRESET)
		return strerrordesc_np(system_error);
	if (code != SSL_ERROR_SSL || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING)
		return "it closed the connection";
	switch (reason) {
	case SSL_R_BINDER_DOES_NOT_VERIFY:
	case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
	case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
		return "it has another key, or another name for the cluster";
	case SSL_R_TLSV1_ALERT_INTERNAL_ERROR: /* What a refusal by find_key sends. */
		return other_identity;
	case SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC:
	case SSL_R_SSLV3_ALERT_BAD_RECORD_MAC:
		return "data was replayed, or changed on the way";
	default:
		return "what is at its address does not speak the cluster's protocol";
	}
}
