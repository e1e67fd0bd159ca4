/* An input is a byte that picks the service, one that picks the family and a segment size, and then
 * what the ends of a session say, with a tilde after each step. A step's first byte picks the end.
 * Both ends are behind NAT. */
#include "fuzz/input.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/gateway_scene.h"

enum {
	LONGEST_SEGMENT = 1000,
	MOST_STEPS = 32,
};

static const struct {
	uint16_t port;
	bool is_tcp;
} services[] = {{21, true}, {5060, true}, {5060, false}, {69, false}};

/* A gateway may let in only what one end of the session sends to the other. */
static void check_expectations(const struct firewall *firewall, const struct talk *talk)
{
	struct tp_expectations *table = firewall->pipeline->inspection.gateways->expectations;
	struct tp_expectation found;

	for (tp_expectation_id cursor = 0;
	     tp_expectations_next(table, &cursor, firewall->now_ms, &found);) {
		assert_string_equal(tp_address_text(found.original.source).text,
				    talk->from[found.direction].address);
		assert_string_equal(tp_address_text(found.translated.destination).text,
				    talk->from[!found.direction].address);
		assert_in_range(found.translated.destination_port, 1024, UINT16_MAX);
	}
}

static void check_output(const struct firewall *firewall)
{
	for (size_t i = 0; i < firewall->frame_count; i++)
		if (!layout_of(&firewall->frames[i].datagram).is_fragment)
			assert_true(checksums_hold(&firewall->frames[i].datagram));
}

/* What leaves in order is acknowledged. Returns how far its sender then knows to have got. */
static uint32_t send_segment(struct talk *talk, enum tp_direction direction, struct input bytes,
			     uint32_t done)
{
	struct firewall *firewall = talk->firewall;
	enum tp_drop fate =
		send_packet(firewall, talk_next(talk, direction, bytes.bytes, bytes.size));

	check_output(firewall);
	if (fate != TP_PASS)
		return done;

	struct packet out = segment_of(only_output(firewall));

	if (talk->heard[direction] - out.sequence < out.size)
		talk->heard[direction] = out.sequence + out.size;
	assert_fate(send_packet(firewall, talk_next(talk, !direction, NULL, 0)), TP_PASS);
	return segment_of(only_output(firewall)).acknowledged;
}

/* The second pass repeats what the gateway has held back. */
static void send_stream(struct talk *talk, enum tp_direction direction, struct input step,
			size_t longest)
{
	uint32_t first = talk->next[direction], done = first;

	for (unsigned pass = 0; pass < 2 && done != first + step.size; pass++) {
		talk->next[direction] = first;
		for (struct input rest = step; rest.size > 0;)
			done = send_segment(talk, direction, take_bytes(&rest, longest), done);
	}
	assert_false((int32_t)(done - talk->next[direction]) > 0);
}

static void send_datagram_of(const struct talk *talk, enum tp_direction direction,
			     struct input step)
{
	step = take_bytes(&step, LONGEST_SEGMENT);
	send_packet(talk->firewall,
		    udp_with(talk->from[direction], talk->to[direction], step.bytes, step.size));
	check_output(talk->firewall);
}

static struct talk open_datagrams(struct scene scene)
{
	assert_fate(send_packet(scene.firewall, udp(scene.client, scene.server)), TP_PASS);

	const struct datagram *out = only_output(scene.firewall);

	return (struct talk){scene.firewall,
			     {scene.client, destination_of(out)},
			     .to = {scene.server, source_of(out)}};
}

void fuzz_start(void)
{
	assert_int_equal(start_eal(NULL), 0);
}

void fuzz_one(struct input input)
{
	uint32_t service = take_number(&input, 1) % TP_COUNT(services),
		 choice = take_number(&input, 1);
	size_t longest = choice / TP_FAMILIES % 2 ? LONGEST_SEGMENT : 1 + choice / 4;
	struct scene scene = scene_start(SCENES - TP_FAMILIES + choice % TP_FAMILIES,
					 (struct setup){0}, services[service].port);
	struct talk talk = services[service].is_tcp
				   ? talk_open(scene.firewall, scene.client, scene.server)
				   : open_datagrams(scene);

	for (unsigned i = 0; i < MOST_STEPS && input.size > 0; i++) {
		enum tp_direction direction = take_number(&input, 1) % TP_DIRECTIONS;
		struct input step = take_until(&input, '~');

		if (services[service].is_tcp)
			send_stream(&talk, direction, step, longest);
		else
			send_datagram_of(&talk, direction, step);
		check_expectations(scene.firewall, &talk);
	}
	firewall_commit(scene.firewall, "'policies': []");
	assert_int_equal(expected_count(scene.firewall), 0);
	assert_int_equal(scene.firewall->pipeline->slow[0]->budget.used, 0);
	stop_firewalls(NULL);
}
