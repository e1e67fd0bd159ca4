/* turnpiked's methods, with the test in the data plane's place. */
#include "fixture.h"

#include "config/store.h"
#include "control/control.h"
#include "ipc/clock.h"
#include "ipc/shared.h"
#include "ipc/state_dir.h"

#define CONTROL_TEST(test) cmocka_unit_test_setup_teardown(test, start_control, stop_control)

static struct tp_control *control;
static struct tp_shared *dataplane;
static json_t *answer;
static struct tp_error error;

static int start_control(void **state)
{
	fixture_set_up(state);
	control = tp_control_create(loop, state_dir, &error);
	return control ? 0 : -1;
}

static void stop_dataplane(void)
{
	tp_shared_close(dataplane);
	dataplane = NULL;
}

static int stop_control(void **state)
{
	tp_control_destroy(control);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONTROL_TEST(status_follows_the_data_plane_through_its_life),
		CONTROL_TEST(config_comes_from_the_store),
		CONTROL_TEST(lists_are_relayed_with_their_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
