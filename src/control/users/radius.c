/* libkrad makes the request and hides the password. Debian 12's libkrad and radcli can neither add
 * a Message-Authenticator (RFC 3579) to it nor check the reply's, and without one a reply can be
 * forged (Blast-RADIUS). So the signing and the checking of replies are here. */
#include "control/users/back_end.h"

#include <errno.h>
#include <glib.h>
#include <krad.h>
#include <poll.h>
#include <sodium.h>
#include <sys/socket.h>

enum {
	ACCESS_REQUEST = 1,
	ACCESS_ACCEPT = 2,
	ACCESS_CHALLENGE = 11,

	USER_NAME = 1,
	USER_PASSWORD = 2,
	REPLY_MESSAGE = 18,
	STATE = 24,
	CALLING_STATION_ID = 31,
	NAS_IDENTIFIER = 32,
	MESSAGE_AUTHENTICATOR = 80,

	DIGEST_SIZE = 16,
	VECTOR_AT = 4,
	HEADER_SIZE = 20,
	RESEND_MS = 1000,
};

struct packet {
	size_t size;
	uint8_t bytes[KRAD_PACKET_SIZE_MAX];
};

/* It starts zeroed. */
struct attribute {
	uint8_t type;
	size_t at, size; /* Of its value. */
};

static bool next_attribute(const struct packet *packet, struct attribute *attribute)
{
	size_t at = attribute->at ? attribute->at + attribute->size : HEADER_SIZE;

	if (at + 2 > packet->size || packet->bytes[at + 1] < 2 ||
	    at + packet->bytes[at + 1] > packet->size)
		return false;
	*attribute = (struct attribute){packet->bytes[at], at + 2, packet->bytes[at + 1] - 2U};
	return true;
}

/* Writes the authenticator whose value is at `at`. */
static void sign(struct packet *packet, size_t at, const char *secret)
{
	GHmac *hmac = g_hmac_new(G_CHECKSUM_MD5, (const guchar *)secret, strlen(secret));

	memset(packet->bytes + at, 0, DIGEST_SIZE);
	g_hmac_update(hmac, packet->bytes, (gssize)packet->size);
	g_hmac_get_digest(hmac, packet->bytes + at, &(gsize){DIGEST_SIZE});
	g_hmac_unref(hmac);
}

static krb5_error_code add(krad_attrset *set, krad_attr type, const char *value, size_t size)
{
	krb5_data data = {.length = (unsigned)size, .data = (char *)value};

	return size > 0 ? krad_attrset_add(set, type, &data) : 0;
}

static krb5_error_code add_all(const struct tp_inquiry *inquiry, krad_attrset *set)
{
	const struct tp_attempt *attempt = inquiry->attempt;
	const char *nas = inquiry->settings->radius.nas_identifier;
	struct tp_address_text station = tp_address_text(attempt->address);

	return add(set, USER_NAME, attempt->name, strlen(attempt->name))
		       ?: add(set, USER_PASSWORD, attempt->password, strlen(attempt->password))
		       ?: add(set, NAS_IDENTIFIER, nas, strlen(nas))
		       ?: add(set, CALLING_STATION_ID, station.text, strlen(station.text))
		       ?: add(set, STATE, attempt->challenge.state, attempt->challenge.state_size);
}

/* A request is far shorter than the longest packet, so the authenticator always fits. */
static bool make_request(const struct tp_inquiry *inquiry, const char *secret,
			 struct packet *request)
{
	krb5_context context = NULL;
	krad_attrset *set = NULL;
	krad_packet *made = NULL;
	krb5_error_code code = krb5_init_context(&context)
				       ?: krad_attrset_new(context, &set)
				       ?: add_all(inquiry, set)
				       ?: krad_packet_new_request(context, secret, ACCESS_REQUEST,
								  set, NULL, NULL, &made);

	if (code == 0) {
		const krb5_data *encoded = krad_packet_encode(made);
		uint8_t *end = mempcpy(request->bytes, encoded->data, encoded->length);

		end[0] = MESSAGE_AUTHENTICATOR;
		end[1] = 2 + DIGEST_SIZE;
		request->size = encoded->length + 2 + DIGEST_SIZE;
		request->bytes[2] = (uint8_t)(request->size >> 8);
		request->bytes[3] = (uint8_t)request->size;
		sign(request, request->size - DIGEST_SIZE, secret);
	}
	krad_packet_free(made);
	krad_attrset_free(set);
	krb5_free_context(context);
	return code == 0 ||
	       tp_fail(inquiry->trouble, "libkrad cannot make a request: error %d", code);
}

/* Returns what is wrong with the reply, or NULL. Cuts it to the length that it claims. */
static const char *check_reply(const struct packet *request, struct packet *reply,
			       const char *secret, bool needs_authenticator)
{
	size_t size = reply->size >= HEADER_SIZE ? reply->bytes[2] << 8 | reply->bytes[3] : 0;

	if (size < HEADER_SIZE || size > reply->size || reply->bytes[1] != request->bytes[1])
		return "its reply is malformed";
	reply->size = size;

	g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
	struct packet expected = *reply;
	struct attribute each = {.at = HEADER_SIZE};
	uint8_t digest[DIGEST_SIZE];
	bool is_signed = false;

	memcpy(expected.bytes + VECTOR_AT, request->bytes + VECTOR_AT, DIGEST_SIZE);
	g_checksum_update(md5, expected.bytes, (gssize)size);
	g_checksum_update(md5, (const guchar *)secret, -1);
	g_checksum_get_digest(md5, digest, &(gsize){DIGEST_SIZE});
	if (sodium_memcmp(digest, reply->bytes + VECTOR_AT, DIGEST_SIZE) != 0)
		return "its reply does not fit the shared secret";
	while (next_attribute(reply, &each)) {
		if (each.type != MESSAGE_AUTHENTICATOR)
			continue;
		if (is_signed || each.size != DIGEST_SIZE)
			return "its reply is malformed";
		sign(&expected, each.at, secret);
		if (sodium_memcmp(expected.bytes + each.at, reply->bytes + each.at, DIGEST_SIZE))
			return "its reply has a wrong Message-Authenticator";
		is_signed = true;
	}
	if (each.at + each.size != size)
		return "its reply is malformed";
	return is_signed || !needs_authenticator ? NULL
						 : "its reply has no Message-Authenticator; see "
						   "require-message-authenticator";
}

/* A bad reply may be a stranger's, so the wait goes on. */
static bool exchange(const struct tp_inquiry *inquiry, const char *secret, struct packet *reply)
{
	const char *fault = "it does not answer, or has another shared secret";
	struct pollfd wait = {.fd = inquiry->tether->socket, .events = POLLIN};
	struct packet request = {0};
	bool must_send = true;

	if (!make_request(inquiry, secret, &request))
		return false;
	while (!tp_tether_is_over(inquiry->tether)) {
		if (must_send && send(wait.fd, request.bytes, request.size, MSG_NOSIGNAL) < 0)
			return tp_fail(inquiry->trouble, "%s", strerror(errno));
		must_send = poll(&wait, 1, RESEND_MS) == 0;

		ssize_t size = recv(wait.fd, reply->bytes, sizeof(reply->bytes), MSG_DONTWAIT);

		if (size < 0 && errno != EAGAIN)
			return tp_fail(inquiry->trouble, "%s", strerror(errno));
		if (size <= 0)
			continue;
		reply->size = (size_t)size;
		fault = check_reply(&request, reply, secret,
				    inquiry->settings->radius.needs_authenticator);
		if (!fault)
			return true;
	}
	return tp_fail(inquiry->trouble, "%s", fault);
}

static enum tp_verdict take_challenge(const struct packet *reply, struct tp_challenge *challenge)
{
	g_autoptr(GString) prompt = g_string_new("");

	*challenge = (struct tp_challenge){.is_open = true};
	for (struct attribute each = {0}; next_attribute(reply, &each);) {
		const char *value = (const char *)reply->bytes + each.at;

		if (each.type == STATE) {
			memcpy(challenge->state, value, each.size);
			challenge->state_size = each.size;
		} else if (each.type == REPLY_MESSAGE) {
			g_string_append_printf(prompt, "%.*s\n", (int)each.size, value);
		}
	}
	g_strlcpy(challenge->prompt, prompt->str, sizeof(challenge->prompt));
	return TP_VERDICT_CHALLENGED;
}

/* By custom, Class names a group as "OU=staff;". */
static json_t *group_of(const char *value, size_t size)
{
	if (size > strlen("OU=") && g_ascii_strncasecmp(value, "OU=", strlen("OU=")) == 0)
		return tp_name_from_server(value + strlen("OU="),
					   size - strlen("OU=") - (value[size - 1] == ';'));
	return tp_name_from_server(value, size);
}

static enum tp_verdict take_acceptance(const struct tp_inquiry *inquiry, const struct packet *reply)
{
	struct tp_attempt *attempt = inquiry->attempt;
	json_auto_t *groups = json_array();

	for (struct attribute each = {0}; next_attribute(reply, &each);) {
		const char *value = (const char *)reply->bytes + each.at;

		if (each.type == inquiry->settings->radius.group_attribute)
			json_array_append_new(groups, group_of(value, each.size));
		else if (each.type == USER_NAME && !attempt->user)
			attempt->user = tp_name_from_server(value, each.size);
	}
	attempt->user = attempt->user ?: json_string(attempt->name);
	attempt->groups = tp_groups_fold(groups, inquiry->trouble);
	return attempt->groups ? TP_VERDICT_ACCEPTED : TP_VERDICT_UNAVAILABLE;
}

enum tp_verdict tp_ask_radius(const struct tp_inquiry *inquiry)
{
	struct tp_secret secret;
	struct packet reply = {0};
	bool has_reply = tp_secret_read(inquiry->server->secret, inquiry->state_dir,
					"the shared secret's", 1, &secret, inquiry->trouble) &&
			 exchange(inquiry, secret.text, &reply);

	explicit_bzero(&secret, sizeof(secret));
	*inquiry->is_alive = has_reply;
	if (!has_reply)
		return TP_VERDICT_UNAVAILABLE;
	if (reply.bytes[0] == ACCESS_CHALLENGE)
		return take_challenge(&reply, &inquiry->attempt->challenge);
	return reply.bytes[0] == ACCESS_ACCEPT ? take_acceptance(inquiry, &reply)
					       : TP_VERDICT_REFUSED;
}
