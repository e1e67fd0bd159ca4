/* Two links on one loop, over loopback addresses. */
#include "unit.h"

#include "base/heap.h"
#include "ipc/clock.h"
#include "ipc/peer_link.h"
#include "ipc/peer_socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	PORT = 7410,
	PATIENCE_MS = 20000,
	PIECE_BYTES = 60001,
};

struct end {
	struct tp_peer_link *link;
	unsigned opened, closed, received, to_stream, streamed;
	size_t last_size;
	bool pauses_on_receipt;
};

static struct event_base *loop;
static struct end dialler, listener;
static struct tp_member_config members[2];
static uint8_t payload[TP_PEER_LARGEST_MESSAGE + 256];

static void turn(void)
{
	event_base_loopexit(loop, &(struct timeval){.tv_usec = 1000});
	event_base_dispatch(loop);
}

#define RUN_UNTIL(condition) \
	for (uint64_t end_ms = tp_shared_clock_ms() + PATIENCE_MS; !(condition); turn()) \
	assert_true(tp_shared_clock_ms() < end_ms)

static void run_for(unsigned ms)
{
	uint64_t until_ms = tp_shared_clock_ms() + ms;

	RUN_UNTIL(tp_shared_clock_ms() >= until_ms);
}

/* The n-th message of a connection has a kind and bytes that follow from n. */
static void send_next(struct end *end, size_t size)
{
	uint8_t kind = (uint8_t)(end->streamed++ % 255 + 1);

	tp_peer_link_send(end->link, kind, (struct tp_bytes){payload + kind, size});
}

static void on_received(void *context, uint8_t kind, struct tp_bytes message)
{
	struct end *end = context;

	assert_int_equal(kind, end->received++ % 255 + 1);
	assert_int_equal(memcmp(message.data, payload + kind, message.size), 0);
	end->last_size = message.size;
	if (end->pauses_on_receipt)
		tp_peer_link_pause(end->link, true);
}

static void on_drained(void *context)
{
	struct end *end = context;

	while (end->streamed < end->to_stream && tp_peer_link_backlog(end->link) < 1 << 20)
		send_next(end, PIECE_BYTES);
}

static void on_opened(void *context)
{
	struct end *end = context;

	assert_int_equal(end->opened++, end->closed);
	end->received = 0;
	end->streamed = 0;
}

static void on_closed(void *context)
{
	struct end *end = context;

	assert_int_equal(++end->closed, end->opened);
}

static struct tp_peer_link *create(struct end *end, const char *purpose, uint8_t key, uint16_t port,
				   struct tp_error *error)
{
	struct tp_cluster_config cluster = {.members = members,
					    .member_count = 2,
					    .self = &members[end == &listener],
					    .path_count = 2};
	struct tp_peer_link_terms terms = {&cluster,  &(struct tp_cluster_key){{key}},
					   purpose,   port,
					   end,       on_opened,
					   on_closed, on_received,
					   on_drained};

	return tp_peer_link_create(loop, &terms, error);
}

static void start_as(struct end *end, const char *purpose, uint8_t key, uint16_t port)
{
	struct tp_error error;

	tp_peer_link_destroy(end->link);
	*end = (struct end){.link = create(end, purpose, key, port, &error)};
	assert_non_null(end->link);
}

static void start(struct end *end)
{
	start_as(end, "test/1", 1, PORT);
}

static bool are_open(void)
{
	return tp_peer_link_state(dialler.link).is_open &&
	       tp_peer_link_state(listener.link).is_open;
}

static void start_both(void)
{
	start(&listener);
	start(&dialler);
	RUN_UNTIL(are_open());
}

static bool says(const struct end *end, const char *words)
{
	const char *trouble = tp_peer_link_state(end->link).trouble;

	return trouble && strstr(trouble, words);
}

/* Addresses of this process's own, so that runs side by side do not meet. */
static struct tp_address address(unsigned host)
{
	return (struct tp_address){0x7f000000U | ((unsigned)getpid() % 0xfffff + 1) << 3 | host,
				   TP_IPV4};
}

static int set_up(void **state UNUSED)
{
	loop = event_base_new();
	members[0] = (struct tp_member_config){"a", 1, 0, {address(1), address(2)}};
	members[1] = (struct tp_member_config){"b", 2, 0, {address(3), address(4)}};
	for (size_t i = 0; i < sizeof(payload); i++)
		payload[i] = (uint8_t)(i * i >> 5);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	tp_peer_link_destroy(dialler.link);
	tp_peer_link_destroy(listener.link);
	dialler = listener = (struct end){0};
	event_base_free(loop);
	return 0;
}

static bool is_shut(int socket)
{
	char bytes[4096];
	ssize_t count = read(socket, bytes, sizeof(bytes));

	return count == 0 || (count < 0 && errno != EAGAIN);
}

static void messages_of_every_size_arrive_in_order(void **state UNUSED)
{
	const size_t sizes[] = {0, 1, 16380, 16384, 65536, 3, TP_PEER_LARGEST_MESSAGE};

	start_both();
	for (size_t i = 0; i < TP_COUNT(sizes); i++)
		send_next(&listener, sizes[i]);
	dialler.to_stream = 1000;
	on_drained(&dialler);
	RUN_UNTIL(listener.received == 1000 && dialler.received == TP_COUNT(sizes));
	assert_int_equal(dialler.last_size, TP_PEER_LARGEST_MESSAGE);
	assert_int_equal(dialler.closed + listener.closed, 0);
}

static void an_oversized_message_ends_the_connection(void **state UNUSED)
{
	start_both();
	send_next(&dialler, TP_PEER_LARGEST_MESSAGE + 1);
	assert_int_equal(dialler.closed, 0);
	RUN_UNTIL(listener.opened == 2);
	assert_int_equal(dialler.closed, 1);
	assert_int_equal(listener.last_size, 0);
}

static void each_mismatch_is_named_at_both_ends(void **state UNUSED)
{
	start(&dialler);
	RUN_UNTIL(says(&dialler, "refused"));
	start_as(&listener, "test/1", 2, PORT);
	RUN_UNTIL(says(&dialler, "another key") && says(&listener, "another key"));
	start_as(&listener, "test/2", 1, PORT);
	RUN_UNTIL(says(&dialler, "another version") && says(&listener, "another version"));
	members[1].id = 3;
	start(&listener);
	RUN_UNTIL(says(&listener, "other identifiers"));
	assert_int_equal(dialler.opened + listener.opened, 0);
}

static size_t pass_on(int from, int to, uint8_t *bytes, size_t room)
{
	ssize_t count = read(from, bytes, room);

	if (count <= 0)
		return 0;
	assert_int_equal(write(to, bytes, (size_t)count), count);
	return (size_t)count;
}

static void a_recording_cannot_be_replayed(void **state UNUSED)
{
	uint8_t recording[8192], answer[4096];
	size_t size = 0;
	struct tp_address from;
	int tap = tp_peer_socket_listen(address(3), PORT + 1), near;

	start(&listener);
	start_as(&dialler, "test/1", 1, PORT + 1);
	RUN_UNTIL((near = tp_peer_socket_accept(tap, &from)) >= 0);

	int far = tp_peer_socket_dial(address(1), address(3), PORT);

	RUN_UNTIL((size += pass_on(near, far, recording + size, sizeof(recording) - size),
		   pass_on(far, near, answer, sizeof(answer)), send_next(&dialler, 1),
		   listener.received > 0));
	close(far);
	RUN_UNTIL(listener.closed == 1);
	far = tp_peer_socket_dial(address(1), address(3), PORT);
	RUN_UNTIL(write(far, recording, size) == (ssize_t)size);
	RUN_UNTIL(says(&listener, "replayed"));
	assert_int_equal(listener.opened, 1);
	close(far);
	close(near);
	close(tap);
}

static void callers_without_the_key_displace_only_each_other(void **state UNUSED)
{
	int idlers[12];

	start_both();

	int stranger = tp_peer_socket_dial(address(5), address(3), PORT);

	RUN_UNTIL(is_shut(stranger));
	close(stranger);
	for (size_t i = 0; i < TP_COUNT(idlers); i++)
		idlers[i] = tp_peer_socket_dial(address(1), address(3), PORT);
	RUN_UNTIL(is_shut(idlers[0]));
	assert_false(is_shut(idlers[TP_COUNT(idlers) - 1]));
	for (size_t i = 0; i < TP_COUNT(idlers); i++) {
		RUN_UNTIL(is_shut(idlers[i]));
		close(idlers[i]);
	}
	assert_int_equal(listener.closed, 0);
}

static void a_pause_holds_messages_and_is_no_silence(void **state UNUSED)
{
	start_both();
	listener.pauses_on_receipt = true;
	dialler.to_stream = 500;
	on_drained(&dialler);
	RUN_UNTIL(listener.received > 0);
	run_for(1400);
	assert_int_equal(listener.received, 1);
	assert_true(tp_peer_link_backlog(dialler.link) > 0);
	listener.pauses_on_receipt = false;
	tp_peer_link_pause(listener.link, false);
	RUN_UNTIL(listener.received == 500);
	assert_int_equal(listener.closed, 0);
}

static void its_own_standstill_is_no_silence(void **state UNUSED)
{
	start_both();
	usleep(1400000);
	run_for(300);
	assert_int_equal(dialler.closed + listener.closed, 0);
}

static void a_silent_peer_is_given_up(void **state UNUSED)
{
	struct event_base *own = loop, *other = event_base_new();

	loop = other;
	start(&listener);
	loop = own;
	start(&dialler);
	RUN_UNTIL((event_base_loop(other, EVLOOP_NONBLOCK), are_open()));
	RUN_UNTIL(says(&dialler, "fell silent"));
	tp_peer_link_destroy(listener.link);
	listener.link = NULL;
	event_base_free(other);
}

static void it_comes_back_after_a_reset_or_a_restart(void **state UNUSED)
{
	start_both();
	tp_peer_link_reset(listener.link, "nonsense came");
	RUN_UNTIL(dialler.opened == 2 && are_open());
	start(&listener);
	RUN_UNTIL(dialler.opened == 3 && are_open());
	start(&dialler);
	RUN_UNTIL(listener.opened == 2 && are_open());
	send_next(&dialler, 5);
	RUN_UNTIL(listener.received == 1);
}

static void a_path_that_hangs_does_not_hold_up_the_other(void **state UNUSED)
{
	int mute = tp_peer_socket_listen(address(6), PORT);

	start(&listener);
	members[1].addresses[0] = address(6);
	start(&dialler);
	RUN_UNTIL(are_open() || says(&dialler, "does not answer"));
	assert_int_equal(tp_peer_link_state(dialler.link).path, 1);
	assert_int_equal(tp_peer_link_state(listener.link).path, 1);
	close(mute);
}

static void only_a_port_that_is_taken_stops_it(void **state UNUSED)
{
	struct tp_error error;

	assert_true(tp_address_parse("192.0.2.1", &members[1].addresses[0]));
	members[1].addresses[0].value += (unsigned)getpid() % 250;
	start(&listener);
	assert_null(create(&listener, "test/1", 1, PORT, &error));
	assert_non_null(strstr(error.text, "cannot listen for member a on port 7410"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(messages_of_every_size_arrive_in_order),
		TEST(an_oversized_message_ends_the_connection),
		TEST(each_mismatch_is_named_at_both_ends),
		TEST(a_recording_cannot_be_replayed),
		TEST(callers_without_the_key_displace_only_each_other),
		TEST(a_pause_holds_messages_and_is_no_silence),
		TEST(its_own_standstill_is_no_silence),
		TEST(a_silent_peer_is_given_up),
		TEST(it_comes_back_after_a_reset_or_a_restart),
		TEST(a_path_that_hangs_does_not_hold_up_the_other),
		TEST(only_a_port_that_is_taken_stops_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
