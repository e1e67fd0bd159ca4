#include "control/users/portal.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/users/checker.h"
#include "control/users/doorman.h"
#include "control/users/entry.h"
#include "control/users/page.h"
#include "control/users/sign_ins.h"
#include "control/users/throttle.h"
#include "ipc/clock.h"

#include <event2/keyvalq_struct.h>
#include <glib.h>
#include <sodium.h>

enum {
	MOST_CONNECTIONS = 256,
	MOST_PER_ADDRESS = 16,
	MOST_BODY_BYTES = 8192,
	MOST_VISITS = 2 * TP_MOST_CHECKS,
	MOST_CHALLENGES = 1024, /* One more takes the place of the oldest. */
	CHALLENGE_LIFE_MS = 180000,
	TOKEN_BYTES = 16,
	FORBIDDEN = 403,
	TOO_MANY_REQUESTS = 429,
};

/* A challenge that waits for its answer. */
struct question {
	char token[2 * TOKEN_BYTES + 1];
	uint64_t until_ms;
	struct tp_address address;
	char name[TP_USER_SIZE];
	struct tp_challenge challenge;
	unsigned steps;
};

struct tp_portal {
	struct tp_users *users;
	struct tp_tls *tls;
	struct tp_http *http;
	struct tp_doorman *doorman;
	struct tp_checker *checker;
	struct tp_throttle *throttle;
	unsigned visits, next_question;
	struct question questions[MOST_CHALLENGES];
};

/* One request, until it is answered. */
struct visit {
	struct tp_portal *portal;
	struct evhttp_request *request;
	struct evkeyvalq fields;
	struct tp_attempt attempt;
	struct tp_charge charge;
	unsigned steps; /* The attempts that this sign-in has been charged for. */
};

static const char unavailable[] = "Your sign-in cannot be checked just now. Try again later.";
static const char wrong[] = "The user name or the password is wrong.";

static const char *field(const struct visit *visit, const char *name)
{
	return evhttp_find_header(&visit->fields, name);
}

static void answer(struct visit *visit, struct tp_page page)
{
	page.to = field(visit, "to");
	page.name = field(visit, "user") ?: visit->attempt.name;
	tp_page_send(visit->request, &page);
	visit->portal->visits--;
	evhttp_clear_headers(&visit->fields);
	json_decref(visit->attempt.user);
	json_decref(visit->attempt.groups);
	tp_free_wiped(visit);
}

static void refuse(struct visit *visit, int status, const char *notice)
{
	answer(visit, (struct tp_page){.status = status, .notice = notice});
}

static void show_state(struct visit *visit, struct tp_page page)
{
	json_auto_t *entries = tp_book_entries(visit->portal->users->sign_ins);
	struct tp_address_text address = tp_address_text(visit->attempt.address);
	const json_t *entry = json_object_get(entries, address.text);
	int64_t now = time(NULL);

	if (entry && !tp_entry_has_lapsed(entry, now)) {
		page.user = tp_entry_user(entry);
		page.address = address.text;
		page.remaining_s = tp_entry_until(entry) - now;
	}
	answer(visit, page);
}

static void log_event(struct visit *visit, enum tp_user_event_kind kind, const char *reason)
{
	struct tp_user_log *log = &visit->portal->users->log;
	const char *name = *visit->attempt.name ? visit->attempt.name : NULL;

	tp_user_log_add(log,
			(struct tp_user_event){kind, tp_address_text(visit->attempt.address).text,
					       name, .reason = reason});
	tp_outputs_flush(log->outputs);
}

/* A redirect, so that reloading the page does not post again. */
static void after_change(struct tp_outcome *outcome, const struct tp_delivery *delivery,
			 size_t count, void *argument)
{
	struct visit *visit = argument;

	(void)count;
	if (outcome->code)
		tp_log("the sign-in page could not store a change: %s", outcome->error.text);
	if (outcome->code || !delivery->is_applied) {
		show_state(visit,
			   (struct tp_page){.status = HTTP_SERVUNAVAIL,
					    .notice = "The firewall has not taken that yet."});
		return;
	}

	const char *to = field(visit, "to");
	g_autofree char *escaped = to ? g_uri_escape_string(to, NULL, false) : NULL;
	g_autofree char *location = g_strconcat(to ? "/?to=" : "/", escaped, NULL);

	evhttp_add_header(evhttp_request_get_output_headers(visit->request), "Location", location);
	show_state(visit, (struct tp_page){.status = 303});
}

/* Challenges */

static void put_question(struct visit *visit)
{
	struct tp_portal *portal = visit->portal;
	struct question *question = &portal->questions[portal->next_question++ % MOST_CHALLENGES];
	uint8_t token[TOKEN_BYTES];

	*question = (struct question){
		.until_ms = tp_shared_clock_ms() + CHALLENGE_LIFE_MS,
		.address = visit->attempt.address,
		.challenge = visit->attempt.challenge,
		.steps = visit->steps,
	};
	memcpy(question->name, visit->attempt.name, sizeof(question->name));
	randombytes_buf(token, sizeof(token));
	sodium_bin2hex(question->token, sizeof(question->token), token, sizeof(token));
	answer(visit,
	       (struct tp_page){.token = question->token, .prompt = question->challenge.prompt});
}

static struct question *find_question(struct visit *visit, const char *token)
{
	uint64_t now_ms = tp_shared_clock_ms();

	for (size_t i = 0; i < MOST_CHALLENGES; i++) {
		struct question *each = &visit->portal->questions[i];

		if (now_ms < each->until_ms && strlen(token) == strlen(each->token) &&
		    tp_address_equal(each->address, visit->attempt.address) &&
		    sodium_memcmp(token, each->token, strlen(token)) == 0)
			return each;
	}
	return NULL;
}

/* Signing in */

static void admit(struct visit *visit, enum tp_account_source source)
{
	const struct tp_attempt *attempt = &visit->attempt;
	json_t *requests =
		json_pack("[{ss sO sO}]", "address", tp_address_text(attempt->address).text, "user",
			  attempt->user, "groups", attempt->groups);

	tp_throttle_refund(visit->charge, visit->steps);
	tp_throttle_trust(visit->portal->throttle, attempt->address, attempt->name);
	tp_sign_in(visit->portal->users, requests, tp_account_source_name(source), after_change,
		   visit);
}

static void after_check(enum tp_verdict verdict, enum tp_account_source source, void *argument)
{
	struct visit *visit = argument;

	if (verdict == TP_VERDICT_ACCEPTED) {
		admit(visit, source);
	} else if (verdict == TP_VERDICT_CHALLENGED) {
		put_question(visit);
	} else if (verdict == TP_VERDICT_REFUSED) {
		log_event(visit, TP_USER_FAILED, "refused");
		refuse(visit, FORBIDDEN,
		       field(visit, "challenge") ? "That answer was not accepted." : wrong);
	} else {
		log_event(visit, TP_USER_FAILED, "unavailable");
		refuse(visit, HTTP_SERVUNAVAIL, unavailable);
	}
}

/* A question that was not put to the server stays open. */
static void ask_to_wait(struct visit *visit, const struct question *question, unsigned seconds)
{
	g_autofree char *wait = g_strdup_printf("%u", seconds);
	g_autofree char *notice = g_strdup_printf("Too many attempts. Try again in %u second%s.",
						  seconds, seconds == 1 ? "" : "s");

	log_event(visit, TP_USER_SLOWED, NULL);
	evhttp_add_header(evhttp_request_get_output_headers(visit->request), "Retry-After", wait);
	answer(visit, (struct tp_page){TOO_MANY_REQUESTS, notice,
				       .token = question ? question->token : NULL,
				       .prompt = question ? question->challenge.prompt : NULL});
}

static void sign_in(struct visit *visit)
{
	struct tp_portal *portal = visit->portal;
	struct tp_attempt *attempt = &visit->attempt;
	const char *token = field(visit, "challenge"), *password = field(visit, "password") ?: "";
	struct question *question = token ? find_question(visit, token) : NULL;
	json_auto_t *name = tp_user_name_json(question ? question->name : field(visit, "user"));

	if (token && !question) {
		refuse(visit, FORBIDDEN, "That took too long. Sign in again.");
		return;
	}
	if (tp_checker_is_full(portal->checker)) {
		refuse(visit, HTTP_SERVUNAVAIL, unavailable);
		return;
	}
	g_strlcpy(attempt->name, json_string_value(name) ?: "", sizeof(attempt->name));

	unsigned wait_s = tp_throttle_charge(portal->throttle, attempt->address, attempt->name,
					     tp_shared_clock_ms(), &visit->charge);

	if (wait_s > 0) {
		ask_to_wait(visit, question, wait_s);
		return;
	}
	visit->steps = 1;
	if (question) {
		attempt->challenge = question->challenge;
		visit->steps += question->steps;
		question->until_ms = 0;
	}
	if (!name || !*password ||
	    g_strlcpy(attempt->password, password, sizeof(attempt->password)) > TP_LONGEST_PASSWORD)
		after_check(TP_VERDICT_REFUSED, TP_SOURCE_LOCAL, visit);
	else
		tp_checker_start(portal->checker, attempt, after_check, visit);
}

static void sign_out(struct visit *visit)
{
	struct tp_users *users = visit->portal->users;
	struct tp_address_text address = tp_address_text(visit->attempt.address);
	json_auto_t *entries = tp_book_entries(users->sign_ins);

	/* Or any stranger could keep the book busy. */
	if (!json_object_get(entries, address.text))
		show_state(visit, (struct tp_page){0});
	else
		tp_sign_out(users, json_pack("{ss}", "address", address.text), "page", after_change,
			    visit);
}

/* Requests */

/* A form that does not parse has no fields. Nor has one with a zero, which would cut a text. */
static void read_form(struct visit *visit)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(visit->request);
	char text[MOST_BODY_BYTES + 1] = "";

	evbuffer_remove(body, text, MOST_BODY_BYTES);
	if (!strstr(text, "%00"))
		evhttp_parse_query_str(text, &visit->fields);
	explicit_bzero(text, sizeof(text));
}

static void on_post(struct visit *visit, const char *path)
{
	read_form(visit);
	if (!tp_http_is_same_origin(visit->request, true))
		show_state(visit, (struct tp_page){
					  .status = FORBIDDEN,
					  .notice = "Another site sent that, so it was ignored."});
	else if (strcmp(path, "/sign-in") == 0)
		sign_in(visit);
	else if (strcmp(path, "/sign-out") == 0)
		sign_out(visit);
	else
		show_state(visit, (struct tp_page){.status = HTTP_NOTFOUND});
}

static void on_request(struct evhttp_request *request, void *argument)
{
	struct tp_portal *portal = argument;
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
	const char *path = evhttp_uri_get_path(uri) ?: "";
	struct visit *visit = tp_allocate(1, sizeof(*visit));

	*visit = (struct visit){.portal = portal, .request = request};
	TAILQ_INIT(&visit->fields);
	if (++portal->visits > MOST_VISITS || !tp_http_peer(request, &visit->attempt.address)) {
		refuse(visit, HTTP_SERVUNAVAIL, unavailable);
	} else if (evhttp_request_get_command(request) == EVHTTP_REQ_POST) {
		on_post(visit, path);
	} else {
		evhttp_parse_query_str(evhttp_uri_get_query(uri), &visit->fields);
		show_state(visit,
			   (struct tp_page){.status = strcmp(path, "/") ? HTTP_NOTFOUND : 0});
	}
}

struct tp_portal *tp_portal_create(struct event_base *loop, struct tp_users *users)
{
	struct tp_portal *portal = tp_allocate(1, sizeof(*portal));
	struct tp_http_terms terms = {
		.handler = on_request,
		.context = portal,
		.most_connections = MOST_CONNECTIONS,
		.most_per_address = MOST_PER_ADDRESS,
		.most_body_bytes = MOST_BODY_BYTES,
		.tls = tp_tls_create("the sign-in page"),
	};

	portal->users = users;
	portal->tls = terms.tls;
	portal->http = tp_http_create(loop, terms);
	portal->doorman = tp_doorman_create(loop, users, portal->http, portal->tls);
	portal->checker = tp_checker_create(loop, users);
	portal->throttle = tp_throttle_create();
	return portal;
}

void tp_portal_stop(struct tp_portal *portal)
{
	if (!portal)
		return;
	tp_doorman_destroy(portal->doorman);
	tp_checker_destroy(portal->checker);
}

void tp_portal_destroy(struct tp_portal *portal)
{
	if (!portal)
		return;
	tp_http_destroy(portal->http);
	tp_tls_destroy(portal->tls);
	tp_throttle_destroy(portal->throttle);
	free(portal);
}
