/* TCP tracking, as scripts of segments. Each runs in both families, with the express path and
 * without, with sequence numbers that wrap around and that do not, and on one core and two. */
#include "pipeline/fixture.h"

enum {
	CLIENT,
	SERVER,
	MOST_STEPS = 14,
	FAR = 1 << 30,
	/* The default timeouts, in seconds. */
	OPENING = 20,
	ESTABLISHED = 7440,
	CLOSING = 240,
	CLOSED = 10,
};

/* Sequence numbers count from each side's first SYN. */
struct step {
	uint8_t side, flags;
	uint32_t sequence, acknowledged;
	uint16_t size;
	enum tp_drop fate;
	uint8_t scale;
	bool shuts_window; /* Otherwise the window is 8192. */
	bool is_damaged;
	unsigned after_s;
};

struct script {
	const char *name;
	unsigned lasts_s; /* How long the session lives after the last step. */
	struct step steps[MOST_STEPS];
	const char *relax;
	unsigned reopenings;
};

/* clang-format off */
#define HANDSHAKE {CLIENT, SYN, 0, 0}, {SERVER, SYN | ACK, 0, 1}, {CLIENT, ACK, 1, 1}
#define FAREWELL {CLIENT, FIN | ACK, 1, 1}, {SERVER, FIN | ACK, 1, 2}, {CLIENT, ACK, 2, 2}
#define OUT_OF_WINDOW .fate = TP_DROP_TCP_WINDOW
#define WRONG_STATE .fate = TP_DROP_TCP_STATE
#define NO_SESSION .fate = TP_DROP_TCP_NO_SESSION
#define DAMAGED .is_damaged = true, .fate = TP_DROP_BAD_CHECKSUM

static const struct script scripts[] = {
	{"an unanswered SYN expires in seconds", OPENING, .steps = {
		{CLIENT, SYN, 0, 0},
	}},
	{"half a handshake does not earn the established timeout", OPENING, .steps = {
		{CLIENT, SYN, 0, 0},
		{SERVER, SYN | ACK, 0, 1},
		{CLIENT, ACK, 1, 77, OUT_OF_WINDOW},
	}},
	{"a client cannot finish the handshake alone", OPENING, .steps = {
		{CLIENT, SYN, 0, 0},
		{CLIENT, ACK, 1, 1, WRONG_STATE},
		{CLIENT, SYN | ACK, 0, 1, OUT_OF_WINDOW},
	}},
	{"a SYN-ACK must acknowledge the SYN", OPENING, .steps = {
		{CLIENT, SYN, 0, 0},
		{SERVER, SYN | ACK, 0, 2, OUT_OF_WINDOW},
		{SERVER, SYN | ACK, 0, 0, OUT_OF_WINDOW},
		{SERVER, SYN | ACK, 0, 1},
	}},
	{"an idle connection lives for its whole timeout", ESTABLISHED, .steps = {
		HANDSHAKE,
		{CLIENT, ACK, 1, 1, 100, .after_s = ESTABLISHED - 1},
		{SERVER, ACK, 1, 101, 100, .after_s = ESTABLISHED - 1},
	}},
	{"retransmissions pass at every stage", CLOSED, .steps = {
		{CLIENT, SYN, 0, 0}, {CLIENT, SYN, 0, 0},
		{SERVER, SYN | ACK, 0, 1}, {CLIENT, SYN, 0, 0}, {SERVER, SYN | ACK, 0, 1},
		{CLIENT, ACK, 1, 1, 100}, {SERVER, SYN | ACK, 0, 1}, {CLIENT, ACK, 1, 1, 100},
		{CLIENT, FIN | ACK, 101, 1}, {CLIENT, FIN | ACK, 101, 1},
		{SERVER, FIN | ACK, 1, 102}, {CLIENT, ACK, 102, 2},
		{SERVER, FIN | ACK, 1, 102}, {CLIENT, ACK, 102, 2},
	}},
	{"segments pass after a loss and out of order", ESTABLISHED, .steps = {
		HANDSHAKE,
		{CLIENT, ACK, 2001, 1, 1000},
		{SERVER, ACK, 1, 1},
		{CLIENT, ACK, 1001, 1, 1000},
		{CLIENT, ACK, 1, 1, 1000},
		{SERVER, ACK, 1, 3001},
	}},
	{"a SYN may carry data that the server does not take", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0, 100},
		{SERVER, SYN | ACK, 0, 1},
		{CLIENT, ACK, 1, 1, 100},
	}},
	{"both sides may open at once", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0}, {SERVER, SYN, 0, 0},
		{CLIENT, SYN | ACK, 0, 1}, {SERVER, SYN | ACK, 0, 1},
		{CLIENT, ACK, 1, 1, 100}, {SERVER, ACK, 1, 101, 100},
	}},
	{"a window is scaled when both sides ask, but not in a SYN", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0, .scale = 2},
		{SERVER, SYN | ACK, 0, 1, .scale = 7},
		{CLIENT, ACK, 1, 1},
		{CLIENT, ACK, 1000000, 1, 100, OUT_OF_WINDOW},
		{SERVER, ACK, 1, 1},
		{CLIENT, ACK, 1000000, 1, 100},
		{CLIENT, ACK, 1, 1, 100},
		{CLIENT, ACK, 1050000, 1, 100, OUT_OF_WINDOW},
		{SERVER, ACK, 32000, 101, 100},
		{SERVER, ACK, 33000, 101, 100, OUT_OF_WINDOW},
	}},
	{"a window is not scaled when only one side asks", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0, .scale = 7},
		{SERVER, SYN | ACK, 0, 1},
		{CLIENT, ACK, 1, 1},
		{SERVER, ACK, 9000, 1, 100, OUT_OF_WINDOW},
		{SERVER, ACK, 8000, 1, 100},
	}},
	{"a SYN-ACK without a scale does not cost the next one its scaling", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0, .scale = 7},
		{SERVER, SYN | ACK, FAR, 1},
		{SERVER, SYN | ACK, 0, 1, .scale = 7},
		{CLIENT, ACK, 1, 1},
		{SERVER, ACK, 1000000, 1, 100},
	}},
	{"a closed window may be probed", ESTABLISHED, .steps = {
		HANDSHAKE,
		{CLIENT, ACK, 8093, 1, 100},
		{SERVER, ACK, 1, 8193, .shuts_window = true},
		{CLIENT, ACK, 8192, 1},
		{CLIENT, ACK, 8193, 1, 1},
		{SERVER, ACK, 1, 8193, .shuts_window = true},
		{CLIENT, ACK, 8194, 1},
		{CLIENT, ACK, 8194, 1, 100, OUT_OF_WINDOW},
		{SERVER, ACK, 1, 8194},
		{CLIENT, ACK, 8194, 1, 100},
	}},
	{"a keep-alive passes", ESTABLISHED, .steps = {
		HANDSHAKE,
		{CLIENT, ACK, 0, 1, 1, .after_s = 7200},
		{SERVER, ACK, 0, 1},
	}},
	{"a segment outside the window changes nothing", ESTABLISHED - 100, .steps = {
		HANDSHAKE,
		{CLIENT, ACK, 8194, 1, 100, OUT_OF_WINDOW, .after_s = 100},
		{SERVER, ACK, 1, 8294, OUT_OF_WINDOW},
		{CLIENT, ACK, -200000, 1, 100, OUT_OF_WINDOW},
		{CLIENT, ACK, 1, -200000, OUT_OF_WINDOW},
		{CLIENT, FIN | ACK, FAR, 1, OUT_OF_WINDOW},
		{CLIENT, RST, FAR, 0, OUT_OF_WINDOW},
		{SERVER, RST | ACK, FAR, 1, OUT_OF_WINDOW},
		{SERVER, RST, 0, 0, OUT_OF_WINDOW},
	}},
	{"data still flows after one side's FIN", CLOSING, .steps = {
		HANDSHAKE,
		{CLIENT, FIN | ACK, 1, 1},
		{SERVER, ACK, 1, 2, 1000, .after_s = CLOSING - 1},
		{CLIENT, ACK, 2, 1001},
	}},
	{"the server may close first", CLOSED, .steps = {
		HANDSHAKE,
		{SERVER, FIN | ACK, 1, 1, 100}, {CLIENT, ACK, 1, 102},
		{CLIENT, FIN | ACK, 1, 102}, {SERVER, ACK, 102, 2},
	}},
	{"both sides may close at once", CLOSED, .steps = {
		HANDSHAKE,
		{CLIENT, FIN | ACK, 1, 1}, {SERVER, FIN | ACK, 1, 1},
		{CLIENT, ACK, 2, 2}, {SERVER, ACK, 2, 2},
	}},
	{"a SYN from the server does not cut a close short", CLOSING, .steps = {
		HANDSHAKE,
		{CLIENT, FIN | ACK, 1, 1}, {SERVER, FIN | ACK, 1, 2, 100},
		{SERVER, SYN, FAR, 0, WRONG_STATE},
		{SERVER, FIN | ACK, 1, 2, 100},
	}},
	{"a late segment does not bring a closed connection back", CLOSED - 6, .steps = {
		HANDSHAKE, FAREWELL,
		{SERVER, ACK, 1, 2, .after_s = 6},
	}},
	{"a late segment does not bring a reset connection back", CLOSED - 6, .steps = {
		HANDSHAKE,
		{CLIENT, RST, 1, 0},
		{SERVER, ACK, 1, 1, 100, .after_s = 6},
	}},
	{"the server's reset ends a connection", CLOSED, .steps = {
		HANDSHAKE,
		{SERVER, RST | ACK, 1, 1},
	}},
	{"a refusal must acknowledge the SYN", CLOSED, .steps = {
		{CLIENT, SYN, 0, 0},
		{SERVER, RST | ACK, 0, 500, OUT_OF_WINDOW},
		{SERVER, RST, 0, 0, OUT_OF_WINDOW},
		{SERVER, RST | ACK, 0, 1},
	}},
	{"an inexact reset only shortens the timeout", CLOSING, .steps = {
		HANDSHAKE,
		{SERVER, RST, 500, 0},
	}},
	{"a challenge ACK undoes an inexact reset", ESTABLISHED, .steps = {
		HANDSHAKE,
		{SERVER, RST, 500, 0},
		{CLIENT, ACK, 1, 1},
	}},
	{"a reset that answers the challenge ends the connection", CLOSED, .steps = {
		HANDSHAKE,
		{SERVER, RST, 500, 0}, {CLIENT, ACK, 1, 1}, {SERVER, RST, 1, 0},
	}},
	{"a damaged segment changes no state", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0, DAMAGED},
		HANDSHAKE,
		{SERVER, RST, 1, 0, DAMAGED},
		{CLIENT, FIN | ACK, 1, 1, DAMAGED},
	}},
	{"a SYN after a close starts afresh", OPENING, .reopenings = 1, .steps = {
		HANDSHAKE, FAREWELL,
		{CLIENT, SYN, FAR, 0, .after_s = 5},
		{SERVER, SYN | ACK, FAR, FAR + 1},
	}},
	{"a SYN after a reset starts afresh", ESTABLISHED, .reopenings = 1, .steps = {
		HANDSHAKE,
		{SERVER, RST, 1, 0},
		{CLIENT, SYN, FAR, 0}, {SERVER, SYN | ACK, FAR, FAR + 1},
		{CLIENT, ACK, FAR + 1, FAR + 1, 100},
		{CLIENT, ACK, 1, 1, 100, OUT_OF_WINDOW},
	}},
	{"a stray SYN and its challenge ACK leave a connection alone", ESTABLISHED, .steps = {
		HANDSHAKE,
		{CLIENT, SYN, FAR, 0},
		{SERVER, ACK, 1, 1},
		{CLIENT, SYN, FAR, 0, 100, WRONG_STATE},
		{SERVER, SYN, FAR, 0, WRONG_STATE},
		{CLIENT, ACK, 1, 1, 100},
	}},
	{"a client that lost its state gets through", ESTABLISHED, .reopenings = 1, .steps = {
		HANDSHAKE,
		{CLIENT, SYN, FAR, 0}, {SERVER, ACK, 1, 1}, {CLIENT, RST, 1, 0},
		{CLIENT, SYN, FAR, 0}, {SERVER, SYN | ACK, FAR, FAR + 1},
		{CLIENT, ACK, FAR + 1, FAR + 1},
	}},
	{"hosts that both lost their state get through", ESTABLISHED, .reopenings = 1, .steps = {
		HANDSHAKE,
		{CLIENT, SYN, FAR, 0}, {SERVER, SYN | ACK, FAR, FAR + 1, NO_SESSION},
		{CLIENT, SYN, FAR, 0}, {SERVER, SYN | ACK, FAR, FAR + 1},
		{CLIENT, ACK, FAR + 1, FAR + 1},
	}},
	{"a client resets the server's old connection and opens its own", ESTABLISHED, .steps = {
		{CLIENT, SYN, 0, 0},
		{SERVER, ACK, FAR, FAR},
		{CLIENT, RST, FAR, 0},
		HANDSHAKE,
	}},
	{"an ignored stray ACK does not disarm the client's later reset", CLOSED, .steps = {
		{CLIENT, SYN, 0, 0},
		{SERVER, ACK, 1, 1},
		HANDSHAKE,
		{CLIENT, RST, 1, 0},
	}},
	{"only a SYN opens a session", OPENING, .steps = {
		{CLIENT, ACK, 1, 1, 100, NO_SESSION},
		{CLIENT, SYN | ACK, 0, 1, NO_SESSION},
		{CLIENT, FIN | ACK, 1, 1, NO_SESSION},
		{CLIENT, RST, 1, 0, NO_SESSION},
		{CLIENT, SYN | FIN, 0, 0, .fate = TP_DROP_TCP_FLAGS},
		{CLIENT, FIN, 0, 0, .fate = TP_DROP_TCP_FLAGS},
		{CLIENT, SYN, 0, 0},
	}},
	{"relaxing syn picks up a connection, and still checks its window", ESTABLISHED,
	 .relax = "syn", .steps = {
		{CLIENT, RST, 1, 0, NO_SESSION},
		{CLIENT, ACK, 1, 1, 100},
		{SERVER, ACK, 1, FAR, OUT_OF_WINDOW},
		{SERVER, ACK, 1, 101, 100},
		{CLIENT, ACK, FAR, 101, 100, OUT_OF_WINDOW},
		{CLIENT, ACK, 101, 101, 100},
	}},
	{"a keep-alive can begin a pick-up", ESTABLISHED, .relax = "syn", .steps = {
		{CLIENT, ACK, 0, 1}, {SERVER, ACK, 1, 1}, {CLIENT, ACK, 1, 1, 100},
	}},
	{"retransmissions can begin a pick-up", ESTABLISHED, .relax = "syn", .steps = {
		{CLIENT, ACK, 1, 3001, 100}, {SERVER, ACK, 1, 5001, 100},
		{CLIENT, ACK, 5001, 3001, 100}, {SERVER, ACK, 3001, 5101, 100},
	}},
	{"a pick-up that nobody answers expires in seconds", OPENING, .relax = "syn", .steps = {
		{CLIENT, ACK, 1, 1, 100},
		{CLIENT, ACK, 101, 1, 100},
	}},
	{"relaxing sequence passes any number, and still wants a SYN", CLOSED,
	 .relax = "sequence", .steps = {
		{CLIENT, ACK, 1, 1, NO_SESSION},
		HANDSHAKE,
		{CLIENT, ACK, FAR, 1, 100},
		{SERVER, ACK, -FAR, 77777, 100},
		{SERVER, RST, 12345, 0},
	}},
};
/* clang-format on */

struct variant {
	enum tp_family family;
	uint16_t port; /* 80 is express and 81 is not. */
	uint32_t initial[2];
};

static struct packet segment_for(const struct step *step, const struct variant *variant)
{
	struct end ends[] = {clients[variant->family],
			     end_at(servers[variant->family].address, variant->port)};
	struct packet segment = syn(ends[step->side], ends[!step->side]);

	segment.flags = step->flags;
	segment.sequence = variant->initial[step->side] + step->sequence;
	if (step->flags & ACK)
		segment.acknowledged = variant->initial[!step->side] + step->acknowledged;
	segment.size = step->size;
	segment.scale = step->scale;
	if (step->shuts_window)
		segment.window = 0;
	return segment;
}

static void play(struct firewall *firewall, const struct script *script,
		 const struct variant *variant)
{
	uint64_t opened = totals_of(firewall).opened;

	for (unsigned i = 0; i < MOST_STEPS && script->steps[i].flags != 0; i++) {
		const struct step *step = &script->steps[i];
		struct packet segment = segment_for(step, variant);
		struct datagram datagram = build(segment);

		datagram.bytes[datagram.size - 1] ^= step->is_damaged;
		firewall_wait(firewall, step->after_s * 1000);

		enum tp_drop fate = send_datagram(firewall, &datagram);

		if (fate != step->fate)
			fail_msg("step %u, to %s port %u: %s, not %s", i + 1, segment.to.address,
				 segment.to.port, fate_name(fate), fate_name(step->fate));
		assert_true(fate == TP_PASS ? has_sent_only(firewall, one_hop_on(segment))
					    : firewall->frame_count == 0);
	}
	assert_int_equal(totals_of(firewall).opened - opened, 1 + script->reopenings);
	firewall_wait(firewall, script->lasts_s * 1000 - 1);
	assert_int_equal(session_count(firewall), 1);
	firewall_wait(firewall, 1000);
	assert_int_equal(session_count(firewall), 0);
}

static void play_on(struct setup setup, const struct script *script)
{
	char relax[32] = "";

	if (script->relax)
		snprintf(relax, sizeof(relax), ", 'relax': ['%s']", script->relax);

	struct firewall *firewall = firewall_start_with(
		setup,
		"'policies': [{'name': 'fast', 'service': ['tcp/80'], 'action': 'permit' %s},"
		"             {'name': 'slow', 'express': 'off', 'action': 'permit' %s}]",
		relax, relax);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (uint16_t port = 80; port <= 81; port++) {
			play(firewall, script, &(struct variant){family, port, {1000, 500000}});
			play(firewall, script,
			     &(struct variant){family, port, {UINT32_MAX - 50, UINT32_MAX}});
		}
	}
}

static void play_every_variant(void **state)
{
	play_on((struct setup){0}, *state);
	play_on((struct setup){.shared_cores = 1}, *state);
}

int main(void)
{
	struct CMUnitTest tests[TP_COUNT(scripts)];

	for (size_t i = 0; i < TP_COUNT(scripts); i++)
		tests[i] = (struct CMUnitTest){scripts[i].name, play_every_variant, NULL,
					       stop_firewalls, (void *)&scripts[i]};
	return cmocka_run_group_tests(tests, start_eal, NULL);
}
