/* The server as a raw client sees it, and the client against the server, over real sockets. */
#include "fixture.h"

#include "base/heap.h"
#include "ipc/rpc_client.h"
#include "ipc/socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET "test.sock"
#define PING "{'jsonrpc':'2.0','id':7,'method':'test.echo'}\n"
#define PONG "{'jsonrpc':'2.0','id':7,'result':{}}"
#define RPC_TEST(test) cmocka_unit_test_setup_teardown(test, start_server, stop_server)

static struct tp_rpc_server *server;
static struct tp_rpc_call *held_call;
static unsigned calls;

static void echo(struct tp_rpc_call *call, json_t *params, void *context)
{
	(void)context;
	calls++;
	tp_rpc_reply(call, json_incref(params));
}

static void answer_a_megabyte(struct tp_rpc_call *call, json_t *params, void *context)
{
	(void)params, (void)context;
	calls++;
	tp_rpc_reply(call, json_sprintf("%01000000d", 0));
}

static void hold(struct tp_rpc_call *call, json_t *params, void *context)
{
	(void)params, (void)context;
	held_call = call;
}

static const struct tp_rpc_method methods[] = {
	{"test.echo", "", echo},
	{"test.large", "", answer_a_megabyte},
	{"test.hold", "", hold},
	{0},
};

static int start_server(void **state)
{
	struct tp_error error;

	fixture_set_up(state);
	calls = 0;
	held_call = NULL;
	server = tp_rpc_server_create(loop, state_dir, SOCKET, methods, NULL, &error);
	return server ? 0 : -1;
}

static int stop_server(void **state)
{
	tp_rpc_server_destroy(server);
	return fixture_tear_down(state);
}

static void turn_loop(void)
{
	event_base_loop(loop, EVLOOP_NONBLOCK);
}

static int connect_client(void)
{
	int fd = tp_socket_connect(state_dir, SOCKET);

	assert_true(fd >= 0);
	turn_loop();
	return fd;
}

static void send_text(int fd, const char *text)
{
	char *quoted = with_double_quotes(text);

	for (size_t sent = 0, size = strlen(quoted); sent < size; turn_loop()) {
		ssize_t count = write(fd, quoted + sent, size - sent);

		assert_true(count > 0 || errno == EAGAIN);
		sent += count > 0 ? count : 0;
	}
	free(quoted);
}

static json_t *receive(int fd)
{
	char line[4096];
	size_t size = 0;

	for (unsigned waited_ms = 0; size == 0 || line[size - 1] != '\n';) {
		if (read(fd, &line[size], 1) == 1) {
			assert_true(++size < sizeof(line));
		} else {
			assert_true(++waited_ms < 2000);
			run_loop_ms(1);
		}
	}
	return json_loadb(line, size, 0, NULL);
}

static void expect(int fd, const char *expected)
{
	json_t *answer = receive(fd);

	assert_json(answer, expected);
	json_decref(answer);
}

static void expect_error(int fd, enum tp_rpc_code code, const char *id)
{
	json_t *answer = receive(fd);

	assert_int_equal(
		json_integer_value(json_object_get(json_object_get(answer, "error"), "code")),
		code);
	assert_json(json_object_get(answer, "id"), id);
	json_decref(answer);
}

/* Also shows that no other answer was waiting. */
static void expect_usable_and_close(int fd)
{
	send_text(fd, PING);
	expect(fd, PONG);
	close(fd);
}

static void ids_come_back_and_notifications_get_nothing(void **state)
{
	int fd = connect_client();

	(void)state;
	send_text(fd, "{'jsonrpc':'2.0','method':'test.echo'}\n"
		      "{'jsonrpc':'2.0','method':'test.missing'}\n\r\n"
		      "{'jsonrpc':'2.0','id':'a','method':'test.echo','params':{'x':1}}\r\n"
		      "{'jsonrpc':'2.0','id':null,'method':'test.echo','params':[]}\n");
	expect(fd, "{'jsonrpc':'2.0','id':'a','result':{'x':1}}");
	expect(fd, "{'jsonrpc':'2.0','id':null,'result':{}}");
	assert_int_equal(calls, 3);
	expect_usable_and_close(fd);
}

static void each_flaw_has_its_code(void **state)
{
	static const struct {
		const char *line;
		enum tp_rpc_code code;
		const char *id;
	} cases[] = {
		{"{'jsonrpc':\n", TP_RPC_PARSE_ERROR, "null"},
		{"'\xff'\n", TP_RPC_PARSE_ERROR, "null"},
		{"{'id':1,'id':2}\n", TP_RPC_PARSE_ERROR, "null"},
		{"[]\n", TP_RPC_INVALID_REQUEST, "null"},
		{"5\n", TP_RPC_INVALID_REQUEST, "null"},
		{"{'id':1,'method':'test.echo'}\n", TP_RPC_INVALID_REQUEST, "1"},
		{"{'jsonrpc':'2.0','method':3}\n", TP_RPC_INVALID_REQUEST, "null"},
		{"{'jsonrpc':'2.0','id':[],'method':'test.echo'}\n", TP_RPC_INVALID_REQUEST,
		 "null"},
		{"{'jsonrpc':'2.0','id':2,'method':'test.eco'}\n", TP_RPC_NO_SUCH_METHOD, "2"},
		{"{'jsonrpc':'2.0','id':3,'method':'test.echo','params':[1]}\n",
		 TP_RPC_INVALID_PARAMS, "3"},
	};
	int fd = connect_client();

	(void)state;
	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		send_text(fd, cases[i].line);
		expect_error(fd, cases[i].code, cases[i].id);
	}
	assert_int_equal(calls, 0);
	expect_usable_and_close(fd);
}

static void a_batch_waits_for_its_late_answers(void **state)
{
	int fd = connect_client();

	(void)state;
	send_text(fd, "[{'jsonrpc':'2.0','method':'test.echo'}]\n"
		      "[{'jsonrpc':'2.0','id':1,'method':'test.hold'},4,"
		      "{'jsonrpc':'2.0','method':'test.echo'}]\n");
	while (!held_call)
		turn_loop();
	expect_usable_and_close(connect_client());
	tp_rpc_reply(held_call, json_true());
	expect(fd, "[{'jsonrpc':'2.0','id':1,'result':true},{'jsonrpc':'2.0','id':null,"
		   "'error':{'code':-32600,'message':'a request is an object'}}]");
	expect_usable_and_close(fd);
}

static void send_repeated(int fd, const char *text, unsigned times)
{
	while (times-- > 0)
		send_text(fd, text);
}

static void limits_hold_before_the_line_ends(void **state)
{
	char *megabyte = tp_format("%0*d", 1 << 20, 0);
	int fd = connect_client();

	(void)state;
	send_repeated(fd, "[", TP_RPC_MAX_DEPTH + 1);
	expect_error(fd, TP_RPC_INVALID_REQUEST, "null");
	send_text(fd, "the rest is skipped\n'");
	send_repeated(fd, megabyte, TP_RPC_MAX_REQUEST_BYTES >> 20);
	expect_error(fd, TP_RPC_INVALID_REQUEST, "null");
	send_text(fd, "'\n[1");
	send_repeated(fd, ",1", TP_RPC_MAX_BATCH);
	send_text(fd, "]\n");
	expect_error(fd, TP_RPC_INVALID_REQUEST, "null");
	expect_usable_and_close(fd);
	free(megabyte);
}

static void brackets_in_a_string_are_no_depth(void **state)
{
	int fd = connect_client();

	(void)state;
	send_text(fd, "{'jsonrpc':'2.0','id':1,'method':'\\'");
	send_repeated(fd, "[", TP_RPC_MAX_DEPTH + 1);
	send_text(fd, "'}\n");
	expect_error(fd, TP_RPC_NO_SUCH_METHOD, "1");
	close(fd);
}

static void a_client_that_does_not_read_holds_one_answer(void **state)
{
	int stalled = connect_client();

	(void)state;
	send_repeated(stalled, "{'jsonrpc':'2.0','id':1,'method':'test.large'}\n", 50);
	run_loop_ms(20);
	assert_int_equal(calls, 1);
	expect_usable_and_close(connect_client());
	close(stalled);
}

static void one_client_too_many_replaces_the_quietest(void **state)
{
	int fds[TP_RPC_MAX_CLIENTS];
	char byte;

	(void)state;
	for (size_t i = 0; i < TP_COUNT(fds); i++)
		fds[i] = connect_client();
	send_text(fds[0], PING);
	expect(fds[0], PONG);
	expect_usable_and_close(connect_client());
	assert_int_equal(read(fds[1], &byte, 1), 0);
	close(fds[1]);
	for (size_t i = 0; i < TP_COUNT(fds); i++)
		if (i != 1)
			expect_usable_and_close(fds[i]);
}

static void a_half_closed_client_gets_its_answers(void **state)
{
	int fd = connect_client();

	(void)state;
	send_text(fd, PING "{'jsonrpc':'2.0','id':7,'method':'test.echo'}");
	shutdown(fd, SHUT_WR);
	expect(fd, PONG);
	expect(fd, PONG);
	close(fd);
}

static void keep(const struct tp_rpc_answer *answer, void *kept)
{
	*(struct tp_rpc_answer *)kept = *answer;
	json_incref(answer->result);
}

static struct tp_rpc_answer call(struct tp_rpc_request request)
{
	struct tp_rpc_peer peer = {"peer", state_dir, SOCKET};
	struct tp_rpc_client *client = tp_rpc_client_create(loop, peer);
	struct tp_rpc_answer answer = {0};

	tp_rpc_client_call(client, request, keep, &answer);
	while (!answer.result && !answer.code)
		event_base_loop(loop, EVLOOP_ONCE);
	tp_rpc_client_destroy(client);
	return answer;
}

static void the_client_gets_results_and_errors(void **state)
{
	struct tp_rpc_answer answer = call((struct tp_rpc_request){"test.large", NULL, 5000});

	(void)state;
	assert_int_equal(json_string_length(answer.result), 1000000);
	json_decref(answer.result);
	answer = call((struct tp_rpc_request){"test.eco", NULL, 5000});
	assert_int_equal(answer.code, TP_RPC_NO_SUCH_METHOD);
	assert_string_equal(answer.error.text, "there is no method \"test.eco\"");
}

static void a_call_outlives_its_deadline_and_its_server(void **state)
{
	struct tp_rpc_answer answer = call((struct tp_rpc_request){"test.hold", NULL, 200});

	(void)state;
	assert_int_equal(answer.code, TP_RPC_UNAVAILABLE);
	assert_string_equal(answer.error.text, "peer did not answer in time");
	tp_rpc_server_destroy(server);
	server = NULL;
	tp_rpc_reply(held_call, json_true());
	answer = call((struct tp_rpc_request){"test.echo", NULL, 200});
	assert_non_null(strstr(answer.error.text, "peer is not running on /tmp/"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RPC_TEST(ids_come_back_and_notifications_get_nothing),
		RPC_TEST(each_flaw_has_its_code),
		RPC_TEST(a_batch_waits_for_its_late_answers),
		RPC_TEST(limits_hold_before_the_line_ends),
		RPC_TEST(brackets_in_a_string_are_no_depth),
		RPC_TEST(a_client_that_does_not_read_holds_one_answer),
		RPC_TEST(one_client_too_many_replaces_the_quietest),
		RPC_TEST(a_half_closed_client_gets_its_answers),
		RPC_TEST(the_client_gets_results_and_errors),
		RPC_TEST(a_call_outlives_its_deadline_and_its_server),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
