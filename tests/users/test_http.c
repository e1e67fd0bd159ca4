#include "control/web/http.h"
#include "unit.h"

#include <glib.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	CLIENTS = 100
};

static struct event_base *loop;
static struct tp_http *http;
static int clients[CLIENTS];
static unsigned answered;

static void on_request(struct evhttp_request *request, UNUSED void *context)
{
	answered++;
	tp_http_answer(request, (struct tp_http_reply){HTTP_OK, "text/plain", "a", .size = 1});
}

/* All the clients have sent their requests before the server has its first turn. */
static int start(UNUSED void **state)
{
	static const char request[] = "GET / HTTP/1.1\r\n\r\n";
	struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int door = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	answered = 0;
	loop = event_base_new();
	http = tp_http_create(loop, (struct tp_http_terms){.handler = on_request,
							   .most_connections = CLIENTS,
							   .most_per_address = CLIENTS});
	assert_int_equal(bind(door, (void *)&address, sizeof(address)), 0);
	assert_int_equal(getsockname(door, (void *)&address, &(socklen_t){sizeof(address)}), 0);
	assert_true(tp_http_listen_on(http, door));
	for (size_t i = 0; i < CLIENTS; i++) {
		clients[i] = socket(AF_INET, SOCK_STREAM, 0);
		assert_int_equal(connect(clients[i], (void *)&address, sizeof(address)), 0);
		assert_int_equal(write(clients[i], request, strlen(request)), strlen(request));
	}
	return 0;
}

static int stop(UNUSED void **state)
{
	tp_http_destroy(http);
	event_base_free(loop);
	for (size_t i = 0; i < CLIENTS; i++)
		close(clients[i]);
	return 0;
}

static int next_descriptor(void)
{
	int descriptor = dup(clients[0]);

	close(descriptor);
	return descriptor;
}

static void answer_all(void)
{
	while (answered < CLIENTS)
		event_base_loop(loop, EVLOOP_ONCE);
}

static void a_crowd_is_let_in_by_turns(UNUSED void **state)
{
	int before = next_descriptor();

	event_base_loop(loop, EVLOOP_ONCE);
	assert_in_range(next_descriptor() - before, 1, 16);
	answer_all();
}

static void it_rests_while_descriptors_are_lacking(UNUSED void **state)
{
	struct rlimit usual;

	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)next_descriptor(), usual.rlim_max});

	int64_t start_us = g_get_monotonic_time();

	for (int turn = 0; turn < 2; turn++)
		event_base_loop(loop, EVLOOP_ONCE);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_true(g_get_monotonic_time() - start_us > G_USEC_PER_SEC / 2);
	answer_all();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_crowd_is_let_in_by_turns, start, stop),
		cmocka_unit_test_setup_teardown(it_rests_while_descriptors_are_lacking, start,
						stop),
	};

	signal(SIGPIPE, SIG_IGN);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
