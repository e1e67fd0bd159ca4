#include "control/console/gate.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/account.h"
#include "control/console/api.h"
#include "control/console/tokens.h"
#include "control/users/accounts.h"
#include "control/users/entry.h"
#include "control/users/throttle.h"
#include "control/users/users.h"
#include "ipc/clock.h"

enum {
	MOST_SIGN_INS = 256,
	MOST_PER_USER = 16,
	MOST_CHECKS = 16,
	MOST_FORM_BYTES = 4096,
	SILENCE_MS = 30 * 60 * 1000,
};

struct sign_in {
	struct tp_bearer_hash hash;
	json_t *user; /* NULL if the place is free. */
	struct tp_password_hash password; /* As it was then. */
	uint64_t since_ms, seen_ms;
};

struct tp_gate {
	struct tp_console *console;
	struct tp_loop_worker *worker;
	struct tp_throttle *throttle; /* From the first attempt on. */
	unsigned open_checks;
	struct sign_in sign_ins[MOST_SIGN_INS];
};

struct check {
	struct tp_gate *gate;
	struct evhttp_request *request;
	struct tp_address address;
	struct tp_charge charge;
	json_t *user, *password, *accounts;
	bool is_right;
};

struct tp_gate *tp_gate_create(struct tp_console *console, struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_loop_worker_create(console->loop, error);
	struct tp_gate *gate = worker ? tp_allocate(1, sizeof(*gate)) : NULL;

	if (gate) {
		gate->console = console;
		gate->worker = worker;
	}
	return gate;
}

static void end(struct sign_in *sign_in)
{
	json_decref(sign_in->user);
	*sign_in = (struct sign_in){0};
}

void tp_gate_sign_out_all(struct tp_gate *gate)
{
	for (size_t i = 0; i < MOST_SIGN_INS; i++)
		end(&gate->sign_ins[i]);
}

void tp_gate_destroy(struct tp_gate *gate)
{
	tp_loop_worker_destroy(gate->worker);
	tp_gate_sign_out_all(gate);
	if (gate->throttle)
		tp_throttle_destroy(gate->throttle);
	free(gate);
}

static enum tp_rpc_role role_of(const struct tp_gate *gate, const json_t *account)
{
	json_auto_t *admins = tp_user_name_json(gate->console->settings.admin_group);
	json_auto_t *readers = tp_user_name_json(gate->console->settings.reader_group);

	if (tp_entry_is_in(account, admins))
		return TP_RPC_ADMIN;
	return tp_entry_is_in(account, readers) ? TP_RPC_READER : TP_RPC_STRANGER;
}

static struct tp_bearer_hash shown_hash(struct evhttp_request *request)
{
	static const char scheme[] = "Bearer ";
	const char *value =
		evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization")
			?: "";

	return tp_bearer_hash(g_ascii_strncasecmp(value, scheme, strlen(scheme)) == 0
				      ? value + strlen(scheme)
				      : "");
}

static struct sign_in *find(struct tp_gate *gate, const struct tp_bearer_hash *hash)
{
	for (size_t i = 0; i < MOST_SIGN_INS; i++)
		if (gate->sign_ins[i].user && strcmp(gate->sign_ins[i].hash.text, hash->text) == 0)
			return &gate->sign_ins[i];
	return NULL;
}

static bool goes_on(const struct tp_gate *gate, struct sign_in *sign_in,
		    struct tp_credentials *peer)
{
	json_auto_t *accounts = tp_book_entries(gate->console->control->users->accounts);
	const char *user = json_string_value(sign_in->user);
	const json_t *account = json_object_get(accounts, user);
	enum tp_rpc_role role = role_of(gate, account);
	uint64_t now_ms = tp_shared_clock_ms();

	if (role == TP_RPC_STRANGER ||
	    strcmp(tp_entry_hash(account), sign_in->password.text) != 0 ||
	    now_ms - sign_in->seen_ms > SILENCE_MS ||
	    (now_ms - sign_in->since_ms) / 1000 >= gate->console->settings.lifetime_s) {
		end(sign_in);
		return false;
	}
	sign_in->seen_ms = now_ms;
	snprintf(peer->caller.name, sizeof(peer->caller.name), "%s (console)", user);
	peer->is_admin = role == TP_RPC_ADMIN;
	return true;
}

bool tp_gate_identify(struct tp_gate *gate, struct evhttp_request *request,
		      struct tp_credentials *peer)
{
	struct tp_bearer_hash hash = shown_hash(request);
	struct sign_in *sign_in = find(gate, &hash);

	*peer = (struct tp_credentials){.caller.user = TP_NO_USER, .group = TP_NO_GROUP};
	return sign_in ? goes_on(gate, sign_in, peer)
		       : tp_token_identify(gate->console->control->tokens, &hash, peer);
}

void tp_gate_sign_out(struct tp_gate *gate, struct evhttp_request *request)
{
	struct tp_bearer_hash hash = shown_hash(request);
	struct sign_in *sign_in = find(gate, &hash);

	if (!sign_in) {
		tp_console_refuse(request, HTTP_BADREQUEST, "a token ends with tokens.remove");
		return;
	}
	end(sign_in);
	tp_console_answer(request, HTTP_OK, json_object());
}

/* The one that was quiet longest: of the user's own if those are too many, and otherwise of all. */
static struct sign_in *place_for(struct tp_gate *gate, const json_t *user)
{
	struct sign_in *quietest = gate->sign_ins, *own = NULL;
	unsigned count = 0;

	for (struct sign_in *each = gate->sign_ins; each < gate->sign_ins + MOST_SIGN_INS; each++) {
		if (each->seen_ms < quietest->seen_ms)
			quietest = each;
		if (json_equal(each->user, user) && (count++ == 0 || each->seen_ms < own->seen_ms))
			own = each;
	}
	return count >= MOST_PER_USER ? own : quietest;
}

static void admit(const struct check *check, const json_t *account, enum tp_rpc_role role)
{
	struct sign_in *sign_in = place_for(check->gate, check->user);
	struct tp_bearer bearer = tp_bearer_make();
	uint64_t now_ms = tp_shared_clock_ms();

	end(sign_in);
	*sign_in = (struct sign_in){.hash = tp_bearer_hash(bearer.text),
				    .user = json_incref(check->user),
				    .since_ms = now_ms,
				    .seen_ms = now_ms};
	g_strlcpy(sign_in->password.text, tp_entry_hash(account), sizeof(sign_in->password.text));
	tp_throttle_refund(check->charge, 1);
	tp_throttle_trust(check->gate->throttle, check->address, json_string_value(check->user));
	tp_console_answer(check->request, HTTP_OK,
			  json_pack("{ss sO ss}", "token", bearer.text, "user", check->user, "role",
				    role == TP_RPC_ADMIN ? "admin" : "reader"));
}

static void verify(void *argument)
{
	struct check *check = argument;

	check->is_right = tp_account_admits(check->accounts, json_string_value(check->user),
					    json_string_value(check->password));
}

/* An account without a role gets the same answer, or this would test the passwords of all users. */
static void conclude(void *argument)
{
	struct check *check = argument;
	const json_t *account = json_object_get(check->accounts, json_string_value(check->user));
	enum tp_rpc_role role = check->is_right ? role_of(check->gate, account) : TP_RPC_STRANGER;

	/* An unknown name may be a password that was typed in the wrong field. */
	tp_log("%s %s the console from %s",
	       account ? json_string_value(check->user) : "an unknown user",
	       role != TP_RPC_STRANGER ? "signed in to" : "failed to sign in to",
	       tp_address_text(check->address).text);
	if (role != TP_RPC_STRANGER)
		admit(check, account, role);
	else
		tp_console_refuse(
			check->request, TP_HTTP_UNAUTHORIZED,
			"the name or password is wrong, or the account may not use the console");
	check->gate->open_checks--;
	json_decref(check->user);
	json_decref(check->password);
	json_decref(check->accounts);
	g_free(check);
}

void tp_gate_sign_in(struct tp_gate *gate, struct evhttp_request *request)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	size_t size = evbuffer_get_length(body);
	json_auto_t *form =
		size <= MOST_FORM_BYTES
			? json_loadb((const char *)evbuffer_pullup(body, -1), size, 0, NULL)
			: NULL;
	json_auto_t *user = tp_user_name_json(json_string_value(json_object_get(form, "user")));
	struct check check = {
		.gate = gate, .request = request, .password = json_object_get(form, "password")};

	if (!user || !json_is_string(check.password)) {
		tp_console_refuse(request, HTTP_BADREQUEST,
				  "a sign-in has a \"user\" and a \"password\"");
		return;
	}
	gate->throttle = gate->throttle ?: tp_throttle_create();
	tp_http_peer(request, &check.address);

	unsigned wait_s =
		gate->open_checks == MOST_CHECKS
			? 1
			: tp_throttle_charge(gate->throttle, check.address, json_string_value(user),
					     tp_shared_clock_ms(), &check.charge);

	if (wait_s > 0) {
		tp_console_refuse_for_now(request, wait_s, "there have been too many attempts");
		return;
	}
	check.user = json_incref(user);
	check.accounts = tp_book_entries(gate->console->control->users->accounts);
	json_incref(check.password);
	gate->open_checks++;
	tp_loop_worker_add(gate->worker, verify, conclude, g_memdup2(&check, sizeof(check)));
}
