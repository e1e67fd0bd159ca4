/* Asks one server about one password. These block, so they run on a worker. */
#pragma once

#include "base/address.h"
#include "base/limits.h"
#include "config/account.h"
#include "control/users/tether.h"

enum tp_verdict {
	TP_VERDICT_UNAVAILABLE,
	TP_VERDICT_REFUSED,
	TP_VERDICT_CHALLENGED,
	TP_VERDICT_ACCEPTED,
};

/* Unlike its place in the settings, this outlasts a commit. */
struct tp_server_id {
	struct tp_address address;
	uint16_t port;
};

/* A RADIUS server's question, which only that server can judge the answer to. */
struct tp_challenge {
	bool is_open;
	struct tp_server_id server;
	char state[UINT8_MAX], prompt[2 * UINT8_MAX];
	size_t state_size;
};

struct tp_attempt {
	struct tp_address address;
	char name[TP_USER_SIZE]; /* Folded. */
	char password[TP_LONGEST_PASSWORD + 1]; /* Never empty. Or the answer to the challenge. */
	struct tp_challenge challenge;

	/* Once it is accepted. The attempt owns them, and both are folded. */
	json_t *user, *groups;
};

struct tp_inquiry {
	struct tp_attempt *attempt;
	const char *state_dir;
	const struct tp_user_settings *settings;
	const struct tp_account_server *server;
	struct tp_tether *tether; /* It is open. */
	struct tp_error *trouble; /* Why the verdict is TP_VERDICT_UNAVAILABLE. */
	bool *is_alive; /* Set once the server works, so that any trouble is this user's alone. */
};

enum tp_verdict tp_ask_radius(const struct tp_inquiry *inquiry);
enum tp_verdict tp_ask_ldap(const struct tp_inquiry *inquiry);

/* A server's bytes as a folded name, or NULL if they are none. */
json_t *tp_name_from_server(const char *bytes, size_t size);
