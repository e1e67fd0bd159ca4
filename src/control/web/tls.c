#include "control/web/tls.h"

#include "base/file_stamp.h"
#include "base/heap.h"
#include "base/log.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/stat.h>

struct tp_tls {
	const char *subject;
	SSL_CTX *context;
	bool has_looked;
	struct tp_file_stamp certificate, key;
};

struct tp_tls *tp_tls_create(const char *subject)
{
	struct tp_tls *tls = tp_allocate(1, sizeof(*tls));

	tls->subject = subject;
	return tls;
}

void tp_tls_destroy(struct tp_tls *tls)
{
	SSL_CTX_free(tls->context);
	free(tls);
}

static SSL_CTX *new_context(void)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());

	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CLEANSE_PLAINTEXT);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	/* Or OpenSSL would ask the terminal for the phrase of an encrypted key. */
	SSL_CTX_set_default_passwd_cb_userdata(context, "");
	return context;
}

/* To open a pipe would stall the loop. */
static bool is_special(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static const char *cause(const char *path)
{
	unsigned long code = ERR_peek_error();

	if (is_special(path))
		return "it is not a regular file";
	if (ERR_SYSTEM_ERROR(code))
		return strerror(ERR_GET_REASON(code));
	return ERR_reason_error_string(code) ?: "it is unfit";
}

static void load(struct tp_tls *tls, const char *certificate, const char *key)
{
	SSL_CTX *context = new_context();
	const char *unfit = NULL;

	ERR_clear_error();
	if (is_special(certificate) || !SSL_CTX_use_certificate_chain_file(context, certificate))
		unfit = certificate;
	else if (is_special(key) || !SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
		 !SSL_CTX_check_private_key(context))
		unfit = key;
	if (unfit) {
		tp_log("%s %s: cannot use %s: %s", tls->subject,
		       tls->context ? "keeps its certificate" : "stays closed", unfit,
		       cause(unfit));
		SSL_CTX_free(context);
	} else {
		SSL_CTX_free(tls->context);
		tls->context = context;
	}
	ERR_clear_error();
}

bool tp_tls_follow(struct tp_tls *tls, const char *certificate, const char *key)
{
	struct tp_file_stamp stamps[] = {tp_file_stamp_at(certificate), tp_file_stamp_at(key)};

	if (!tls->has_looked || !tp_file_stamp_equal(stamps[0], tls->certificate) ||
	    !tp_file_stamp_equal(stamps[1], tls->key))
		load(tls, certificate, key);
	tls->has_looked = true;
	tls->certificate = stamps[0];
	tls->key = stamps[1];
	return tls->context != NULL;
}

struct bufferevent *tp_tls_accept(struct tp_tls *tls, struct event_base *loop)
{
	return bufferevent_openssl_socket_new(loop, -1, SSL_new(tls->context),
					      BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}
