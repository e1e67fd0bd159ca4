/* turnpiked's methods and event log, with the test in the data plane's place. */
#include "fixture.h"

#include "config/store.h"
#include "control/methods.h"
#include "control/status.h"
#include "ipc/clock.h"
#include "ipc/state_dir.h"

#include <signal.h>
#include <sys/resource.h>

#define CONTROL_TEST(test) cmocka_unit_test_setup_teardown(test, start_control, stop_control)

static struct tp_control control;
static struct tp_rpc_server *server;
static struct tp_shared *dataplane;
static json_t *answer;
static struct tp_error error;

static int start_control(void **state)
{
	fixture_set_up(state);
	control.state_dir = state_dir;
	control.event_log = tp_event_log_create(state_dir);
	control.monitor = tp_monitor_create(loop, state_dir, control.event_log);
	control.dataplane = tp_rpc_client_create(
		loop, (struct tp_rpc_peer){"turnpike-dp", state_dir, TP_DATAPLANE_SOCKET});
	server = tp_rpc_server_create(loop, state_dir, TP_CONTROL_SOCKET, tp_control_methods,
				      &control, &error);
	return server ? 0 : -1;
}

static void stop_dataplane(void)
{
	tp_shared_close(dataplane);
	dataplane = NULL;
}

static int stop_control(void **state)
{
	tp_rpc_server_destroy(server);
	tp_rpc_client_destroy(control.dataplane);
	if (control.monitor)
		tp_monitor_destroy(control.monitor);
	tp_event_log_destroy(control.event_log);
	stop_dataplane();
	json_decref(answer);
	answer = NULL;
	return fixture_tear_down(state);
}

static struct tp_counters *start_dataplane(void)
{
	dataplane = tp_shared_create(state_dir, 2, &error);
	assert_non_null(dataplane);
	return tp_shared_counters(dataplane);
}

static void keep_answer(const struct tp_rpc_answer *given, void *context)
{
	(void)context;
	answer = given->result ? json_incref(given->result) : json_integer(given->code);
}

/* The result, or the error's code as a number. Valid until the next call. */
static json_t *ask(const char *method, const char *params)
{
	struct tp_rpc_peer peer = {"turnpiked", state_dir, TP_CONTROL_SOCKET};
	struct tp_rpc_client *client = tp_rpc_client_create(loop, peer);
	struct tp_rpc_request request = {method, parse_json(params), 5000};

	json_decref(answer);
	answer = NULL;
	tp_rpc_client_call(client, request, keep_answer, NULL);
	while (!answer)
		event_base_loop(loop, EVLOOP_ONCE);
	tp_rpc_client_destroy(client);
	json_decref(request.params);
	return answer;
}

static void assert_state(const char *expected)
{
	json_t *report = json_object_get(ask("status.get", "{}"), "dataplane");

	assert_string_equal(json_string_value(json_object_get(report, "state")), expected);
}

static void status_follows_the_data_plane_through_its_life(void **state)
{
	(void)state;
	assert_state("down");
	for (int life = 0; life < 2; life++) {
		struct tp_counters *counters = start_dataplane();

		assert_state("starting");
		counters->revision = 1;
		counters->heartbeat_ms = tp_shared_clock_ms();
		assert_state("forwarding");
		counters->heartbeat_ms -= 1500;
		assert_state("frozen");
		stop_dataplane();
		assert_state("down");
	}
}

static void status_adds_up_the_cores(void **state)
{
	struct tp_counters *counters = start_dataplane();

	(void)state;
	*counters = (struct tp_counters){
		.pid = 99,
		.revision = 4,
		.started_ms = 1000,
		.heartbeat_ms = 8000,
		.max_sessions = 100,
		.session_table_bytes = 25600,
		.heap = {1, 2},
		.core_count = 5000, /* Not to be believed. */
		.roles = {{.cpu = 2, .express = true}, {.cpu = 3, .slow = true}},
	};
	counters->cores[0].received = 100;
	counters->cores[0].express = 80;
	counters->cores[0].drops[TP_DROP_MALFORMED] = 1;
	counters->cores[1].drops[TP_DROP_MALFORMED] = 2;
	counters->cores[1].drops[TP_DROP_NO_ROUTE] = 3;
	counters->cores[1].slow = 10;
	counters->cores[1].host = 4;
	counters->cores[1].sessions_opened = 9;
	counters->cores[1].sessions_ended = 2;
	counters->cores[1].icmp_errors_sent = 3;
	counters->cores[1].events_lost = 5;
	answer = tp_status_report(dataplane, 1, 8050);
	json_object_del(answer, "control");
	assert_json(answer,
		    "{'version':'" TP_VERSION "','revision':4,'dataplane':{'state':'forwarding',"
		    "'pid':99,'uptime':7,'hugepages':false,'heap':{'allocated':1,'resident':2},"
		    "'cores':[{'cpu':2,'roles':['express'],'packets':{'received':100,'express':80,"
		    "'slow':0,'host':0,'dropped':1}},{'cpu':3,'roles':['slow'],'packets':{"
		    "'received':0,'express':0,'slow':10,'host':4,'dropped':5}}]},"
		    "'sessions':{'active':7,'max':100,'opened':9,'table-bytes':25600},"
		    "'packets':{'received':100,'express':80,'slow':10,'host':4,'dropped':6},"
		    "'icmp-errors':{'sent':3,'suppressed':0},'events':{'lost':6}}");

	json_t *drops = json_object_get(ask("drops.list", "{}"), "drops");

	assert_int_equal(json_array_size(drops), TP_DROPS - 1);
	assert_json(json_object_get(json_array_get(drops, TP_DROP_MALFORMED - 1), "packets"), "3");
}

static void config_comes_from_the_store(void **state)
{
	json_t *document = parse_json("{'version':1}");

	(void)state;
	assert_json(ask("config.get", "{}"), "-32000");
	assert_int_equal(tp_store_add(state_dir, document, &error), 1);
	assert_json(ask("config.get", "{}"), "{'revision':1,'config':{'version':1}}");
	assert_json(ask("config.get", "{'revison':1}"), "-32602");
	json_decref(document);
}

static void echo(struct tp_rpc_call *call, json_t *params, void *context)
{
	(void)context;
	tp_rpc_reply(call, json_incref(params));
}

static void lists_are_relayed_with_their_errors(void **state)
{
	static const struct tp_rpc_method methods[] = {{"sessions.list", "", echo}, {0}};
	struct tp_rpc_server *peer =
		tp_rpc_server_create(loop, state_dir, TP_DATAPLANE_SOCKET, methods, NULL, &error);

	(void)state;
	assert_json(ask("sessions.list", "{'cursor':5}"), "{'cursor':5}");
	assert_json(ask("interfaces.list", "{}"), "-32601");
	tp_rpc_server_destroy(peer);
	assert_json(ask("sessions.list", "{}"), "-32001");
}

static void put_events(unsigned core, unsigned count)
{
	while (count-- > 0)
		assert_true(tp_shared_put_event(dataplane, core, &(struct tp_event){0}));
}

/* Every line must be whole. */
static unsigned count_logged_events(void)
{
	FILE *log = fopen(state_path(TP_EVENT_LOG), "r");
	unsigned count = 0;
	char line[1024];

	assert_non_null(log);
	for (; fgets(line, sizeof(line), log); count++)
		json_decref(parse_json(line));
	fclose(log);
	return count;
}

static void events_survive_a_restart_and_a_shutdown(void **state)
{
	(void)state;
	start_dataplane();
	assert_state("starting");
	put_events(0, TP_EVENT_RING_SIZE);
	event_base_loop(loop, EVLOOP_ONCE);
	put_events(1, 5);
	stop_dataplane();
	start_dataplane();
	put_events(1, TP_EVENT_RING_SIZE);
	tp_monitor_destroy(control.monitor);
	control.monitor = NULL;
	assert_int_equal(count_logged_events(), 2 * TP_EVENT_RING_SIZE + 5);
}

static void log_events(unsigned count)
{
	while (count-- > 0)
		tp_event_log_add(control.event_log, &(struct tp_event){0});
	tp_event_log_flush(control.event_log);
}

static void a_failed_write_is_undone_and_counted(void **state)
{
	struct rlimit usual;

	(void)state;
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	log_events(2);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max});
	log_events(1000);
	setrlimit(RLIMIT_FSIZE, &usual);
	log_events(1);
	assert_int_equal(count_logged_events(), 3);
	assert_json(json_object_get(ask("status.get", "{}"), "events"), "{'lost':1000}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONTROL_TEST(status_follows_the_data_plane_through_its_life),
		CONTROL_TEST(status_adds_up_the_cores),
		CONTROL_TEST(config_comes_from_the_store),
		CONTROL_TEST(lists_are_relayed_with_their_errors),
		CONTROL_TEST(events_survive_a_restart_and_a_shutdown),
		CONTROL_TEST(a_failed_write_is_undone_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
