#include "control/users/checker.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/users/accounts.h"
#include "control/users/book.h"
#include "control/users/entry.h"
#include "ipc/clock.h"

#include <glib.h>
#include <sys/socket.h>

enum {
	HASH_WORKERS = 2,
	SERVER_WORKERS = 8,
	TICK_US = 100000,
	QUEUE_LIMIT_MS = 10000,
	SHUN_MS = 60000, /* For so long, a server that has failed is tried last. */
	FATAL_SILENCES = 3,
};

/* What a check has found out about a server. */
struct finding {
	enum {
		UNASKED,
		ALIVE,
		SILENT, /* A RADIUS server is, too, while it waits for its user to approve. */
		DEAD,
	} state;
	struct tp_error trouble;
};

struct health {
	struct tp_server_id server;
	uint64_t shunned_until_ms, quiet_until_ms;
	unsigned silences; /* In a row, and each for another name than the one before. */
	char silent_for[TP_USER_SIZE];
	bool is_dead;
};

struct check {
	struct lane *lane;
	struct tp_checker *checker;
	struct tp_attempt *attempt;
	tp_check_callback *done;
	void *context;
	json_t *section; /* Keeps the settings' texts. */
	struct tp_user_settings settings;
	unsigned next_source;
	unsigned challenger; /* The place of the server whose challenge is open. */
	bool has_missed_source;
	uint64_t queued_ms;

	json_t *accounts;
	bool is_shunned[TP_MAX_ACCOUNT_SERVERS];
	struct finding findings[TP_MAX_ACCOUNT_SERVERS];
	struct tp_tether tether;
	enum tp_verdict verdict;
};

struct lane {
	enum tp_account_source source;
	GQueue waiting;
	struct tp_loop_worker *workers[SERVER_WORKERS]; /* Made when they are first needed. */
	struct check *running[SERVER_WORKERS];
	unsigned running_count;
	bool is_dead;
	struct health healths[TP_MAX_ACCOUNT_SERVERS];
};

struct tp_checker {
	struct event_base *loop;
	struct tp_users *users;
	struct event *tick;
	struct lane lanes[TP_ACCOUNT_SOURCES];
	unsigned open_count;
	bool is_stopping;
};

static struct tp_server_id id_of(const struct tp_account_server *server)
{
	struct tp_server_id id = {.port = server->port};

	tp_address_parse(server->address, &id.address);
	return id;
}

static bool is_same_server(struct tp_server_id a, struct tp_server_id b)
{
	return tp_address_equal(a.address, b.address) && a.port == b.port;
}

/* On a worker */

json_t *tp_name_from_server(const char *bytes, size_t size)
{
	g_autofree char *text = g_strndup(bytes, size);

	return text && strlen(text) == size ? tp_user_name_json(text) : NULL;
}

static enum tp_verdict ask_accounts(struct check *check)
{
	struct tp_attempt *attempt = check->attempt;
	const json_t *account = json_object_get(check->accounts, attempt->name);

	if (!check->accounts)
		return TP_VERDICT_UNAVAILABLE;
	if (!tp_account_admits(check->accounts, attempt->name, attempt->password))
		return TP_VERDICT_REFUSED;
	attempt->user = json_string(attempt->name);
	attempt->groups = json_incref(tp_entry_groups(account));
	return TP_VERDICT_ACCEPTED;
}

static void forget_identity(struct tp_attempt *attempt)
{
	json_decref(attempt->user);
	json_decref(attempt->groups);
	attempt->user = attempt->groups = NULL;
}

static enum tp_verdict ask_server(struct check *check, unsigned index)
{
	bool is_radius = check->lane->source == TP_SOURCE_RADIUS;
	const struct tp_account_servers *servers = &check->settings.servers[check->lane->source];
	struct finding *finding = &check->findings[index];
	bool is_alive = false;
	struct tp_inquiry inquiry = {
		.attempt = check->attempt,
		.state_dir = check->checker->users->control->state_dir,
		.settings = &check->settings,
		.server = &servers->items[index],
		.tether = &check->tether,
		.trouble = &finding->trouble,
		.is_alive = &is_alive,
	};
	enum tp_verdict verdict = TP_VERDICT_UNAVAILABLE;

	if (tp_tether_open(inquiry.tether, inquiry.server, is_radius ? SOCK_DGRAM : SOCK_STREAM,
			   servers->timeout_s, inquiry.trouble))
		verdict = is_radius ? tp_ask_radius(&inquiry) : tp_ask_ldap(&inquiry);
	tp_tether_close(inquiry.tether);
	if (is_alive)
		finding->state = ALIVE;
	else
		finding->state = is_radius && tp_tether_is_over(inquiry.tether) ? SILENT : DEAD;
	if (verdict != TP_VERDICT_UNAVAILABLE)
		inquiry.trouble->text[0] = '\0';
	if (verdict != TP_VERDICT_ACCEPTED)
		forget_identity(check->attempt);
	if (verdict == TP_VERDICT_CHALLENGED)
		check->attempt->challenge.server = id_of(inquiry.server);
	return verdict;
}

static enum tp_verdict ask_servers(struct check *check)
{
	unsigned count = check->settings.servers[check->lane->source].count;
	enum tp_verdict verdict = TP_VERDICT_UNAVAILABLE;

	if (check->attempt->challenge.is_open)
		return ask_server(check, check->challenger);
	for (int shunned = false; shunned <= true; shunned++)
		for (unsigned i = 0; i < count && verdict == TP_VERDICT_UNAVAILABLE; i++)
			if (check->is_shunned[i] == shunned)
				verdict = ask_server(check, i);
	return verdict;
}

static void work(void *argument)
{
	struct check *check = argument;

	check->verdict =
		check->lane->source == TP_SOURCE_LOCAL ? ask_accounts(check) : ask_servers(check);
}

/* On the loop */

static void pump(struct lane *lane);

static void finish(struct check *check, enum tp_verdict verdict)
{
	check->checker->open_count--;
	check->done(verdict, check->lane ? check->lane->source : TP_SOURCE_LOCAL, check->context);
	json_decref(check->section);
	free(check);
}

static void try_next_source(struct check *check)
{
	if (check->checker->is_stopping) {
		finish(check, TP_VERDICT_UNAVAILABLE);
	} else if (check->next_source == check->settings.source_count) {
		finish(check,
		       check->has_missed_source ? TP_VERDICT_UNAVAILABLE : TP_VERDICT_REFUSED);
	} else {
		check->lane = &check->checker->lanes[check->settings.sources[check->next_source++]];
		check->queued_ms = tp_shared_clock_ms();
		g_queue_push_tail(&check->lane->waiting, check);
		pump(check->lane);
	}
}

/* It starts afresh if a commit has put another server in that place. */
static struct health *health_of(const struct check *check, unsigned index)
{
	struct tp_server_id server =
		id_of(&check->settings.servers[check->lane->source].items[index]);
	struct health *health = &check->lane->healths[index];

	if (!is_same_server(health->server, server))
		*health = (struct health){.server = server};
	return health;
}

/* Returns whether there is trouble to log. What lasts is worth one message a minute. */
static bool note_finding(struct health *health, const struct finding *finding, const char *name)
{
	uint64_t now_ms = tp_shared_clock_ms();
	uint64_t *until_ms =
		finding->state == ALIVE ? &health->quiet_until_ms : &health->shunned_until_ms;

	if (finding->state == ALIVE)
		*health = (struct health){health->server, .quiet_until_ms = health->quiet_until_ms};
	if (finding->state == SILENT && strcmp(health->silent_for, name) != 0) {
		g_strlcpy(health->silent_for, name, sizeof(health->silent_for));
		health->silences++;
	}
	health->is_dead |= finding->state == DEAD || health->silences >= FATAL_SILENCES;
	if (!finding->trouble.text[0] || now_ms < *until_ms)
		return false;
	*until_ms = now_ms + SHUN_MS;
	return true;
}

static void note_servers(const struct check *check)
{
	struct lane *lane = check->lane;
	const struct tp_account_servers *servers = &check->settings.servers[lane->source];

	lane->is_dead = servers->count > 0;
	for (unsigned i = 0; i < servers->count && !check->checker->is_stopping; i++) {
		struct health *health = health_of(check, i);

		if (note_finding(health, &check->findings[i], check->attempt->name))
			tp_log("%s server %s, port %u: %s", tp_account_source_name(lane->source),
			       servers->items[i].address, servers->items[i].port,
			       check->findings[i].trouble.text);
		lane->is_dead &= health->is_dead;
	}
}

/* An account may have been changed or removed while its password was being checked. */
static bool is_outdated(const struct check *check)
{
	json_auto_t *accounts = tp_book_entries(check->checker->users->accounts);
	const char *name = check->attempt->name;

	return check->lane->source == TP_SOURCE_LOCAL &&
	       !json_equal(json_object_get(accounts, name), json_object_get(check->accounts, name));
}

static void after_work(void *argument)
{
	struct check *check = argument;
	struct lane *lane = check->lane;

	for (size_t i = 0; i < SERVER_WORKERS; i++)
		if (lane->running[i] == check)
			lane->running[i] = NULL;
	lane->running_count--;
	note_servers(check);
	if (check->verdict == TP_VERDICT_ACCEPTED &&
	    (check->checker->is_stopping || is_outdated(check))) {
		forget_identity(check->attempt);
		check->verdict = TP_VERDICT_UNAVAILABLE;
	}
	json_decref(check->accounts);
	check->has_missed_source |= check->verdict == TP_VERDICT_UNAVAILABLE;
	if (check->verdict == TP_VERDICT_ACCEPTED || check->verdict == TP_VERDICT_CHALLENGED)
		finish(check, check->verdict);
	else
		try_next_source(check);
	pump(lane);
}

static bool run(struct lane *lane, struct check *check)
{
	struct tp_error error;
	size_t place = 0;

	while (lane->running[place])
		place++;
	if (!lane->workers[place])
		lane->workers[place] = tp_loop_worker_create(check->checker->loop, &error);
	if (!lane->workers[place]) {
		tp_log("%s", error.text);
		return false;
	}
	for (unsigned i = 0; i < check->settings.servers[lane->source].count; i++) {
		check->is_shunned[i] = tp_shared_clock_ms() < health_of(check, i)->shunned_until_ms;
		check->findings[i] = (struct finding){UNASKED};
	}
	check->accounts = tp_book_entries(check->checker->users->accounts);
	lane->running[place] = check;
	lane->running_count++;
	tp_loop_worker_add(lane->workers[place], work, after_work, check);
	return true;
}

static void pump(struct lane *lane)
{
	unsigned most = lane->source == TP_SOURCE_LOCAL ? HASH_WORKERS : SERVER_WORKERS;

	for (struct check *check; (check = g_queue_peek_head(&lane->waiting));) {
		bool must_pass = check->checker->is_stopping ||
				 (lane->is_dead && lane->running_count > 0) ||
				 tp_shared_clock_ms() - check->queued_ms > QUEUE_LIMIT_MS;

		if (!must_pass && lane->running_count == most)
			return;
		g_queue_pop_head(&lane->waiting);
		if (must_pass || !run(lane, check)) {
			check->has_missed_source = true;
			try_next_source(check);
		}
	}
}

static void cut_overdue(struct tp_checker *checker, void (*cut)(struct tp_tether *tether))
{
	for (struct lane *lane = checker->lanes; lane < checker->lanes + TP_ACCOUNT_SOURCES;
	     lane++) {
		for (size_t i = 0; i < SERVER_WORKERS; i++)
			if (lane->running[i])
				cut(&lane->running[i]->tether);
		pump(lane);
	}
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct tp_checker *checker = argument;

	(void)fd, (void)what;
	cut_overdue(checker, tp_tether_cut_if_over);
	if (checker->open_count == 0)
		evtimer_del(checker->tick);
}

bool tp_checker_is_full(const struct tp_checker *checker)
{
	return checker->open_count >= TP_MOST_CHECKS;
}

/* Leaves no source, and so a refusal, if a commit has taken that server out of use. */
static void turn_to_challenger(struct check *check)
{
	struct tp_user_settings *settings = &check->settings;
	const struct tp_account_servers *servers = &settings->servers[TP_SOURCE_RADIUS];
	bool is_source = false;

	for (unsigned i = 0; i < settings->source_count; i++)
		is_source |= settings->sources[i] == TP_SOURCE_RADIUS;
	while (check->challenger < servers->count &&
	       !is_same_server(id_of(&servers->items[check->challenger]),
			       check->attempt->challenge.server))
		check->challenger++;
	settings->sources[0] = TP_SOURCE_RADIUS;
	settings->source_count = is_source && check->challenger < servers->count ? 1 : 0;
}

void tp_checker_start(struct tp_checker *checker, struct tp_attempt *attempt,
		      tp_check_callback *done, void *context)
{
	struct check *check = tp_allocate(1, sizeof(*check));

	*check = (struct check){
		.checker = checker,
		.attempt = attempt,
		.done = done,
		.context = context,
		.section = json_incref(checker->users->section),
		.settings = checker->users->settings,
		.tether.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (attempt->challenge.is_open)
		turn_to_challenger(check);
	checker->open_count++;
	if (!evtimer_pending(checker->tick, NULL))
		evtimer_add(checker->tick, &(struct timeval){.tv_usec = TICK_US});
	try_next_source(check);
}

struct tp_checker *tp_checker_create(struct event_base *loop, struct tp_users *users)
{
	struct tp_checker *checker = tp_allocate(1, sizeof(*checker));

	checker->loop = loop;
	checker->users = users;
	checker->tick = event_new(loop, -1, EV_PERSIST, on_tick, checker);
	for (unsigned source = 0; source < TP_ACCOUNT_SOURCES; source++)
		checker->lanes[source].source = source;
	return checker;
}

void tp_checker_destroy(struct tp_checker *checker)
{
	checker->is_stopping = true;
	cut_overdue(checker, tp_tether_cancel);
	for (size_t source = 0; source < TP_ACCOUNT_SOURCES; source++)
		for (size_t i = 0; i < SERVER_WORKERS; i++)
			tp_loop_worker_destroy(checker->lanes[source].workers[i]);
	event_free(checker->tick);
	free(checker);
}
