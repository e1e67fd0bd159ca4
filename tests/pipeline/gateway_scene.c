#include "pipeline/gateway_scene.h"

#include "pipeline/gateway/arrival.h"

#include <stdlib.h>

enum {
	TEXTS = 32,
	LONGEST_TEXT = 4096,
	MOST_ROUNDS = 10000,
};

struct scene scene_start(unsigned number, struct setup setup, unsigned port)
{
	static const char *const rules[] = {"", SOURCE_RULE, DESTINATION_RULES,
					    SOURCE_RULE "," DESTINATION_RULES};
	static const char *const published[] = {"203.0.113.80", "2001:db8:f::80"};
	enum tp_family family = number % TP_FAMILIES;
	unsigned kind = number / TP_FAMILIES;

	return (struct scene){
		firewall_start_with(setup, GATEWAYS ", 'nat': {%s}", rules[kind]),
		family,
		clients[family],
		end_at(kind < 2 ? servers[family].address : published[family], port),
	};
}

uint64_t tally_of(const struct firewall *firewall, enum tp_inspection_tally which)
{
	uint64_t sum = 0;

	for (unsigned core = 0; core < firewall->plan.count; core++)
		sum += firewall->counters[core].tallies[which];
	return sum;
}

unsigned expected_count(const struct firewall *firewall)
{
	const struct tp_gateway_state *state = firewall->pipeline->inspection.gateways;
	struct tp_expectation expectation;
	tp_expectation_id cursor = 0;
	unsigned count = 0;

	while (state &&
	       tp_expectations_next(state->expectations, &cursor, firewall->now_ms, &expectation))
		count++;
	return count;
}

const char *text(const char *format, ...)
{
	static char texts[TEXTS][LONGEST_TEXT];
	static unsigned next;
	char *out = texts[next++ % TEXTS];
	va_list arguments;

	va_start(arguments, format);

	char *made = tp_format_list(format, arguments);

	va_end(arguments);
	assert_in_range(snprintf(out, LONGEST_TEXT, "%s", made), 0, LONGEST_TEXT - 1);
	free(made);
	return out;
}

const char *output_text(const struct firewall *firewall)
{
	const struct datagram *out = only_output(firewall);
	struct layout layout = layout_of(out);
	unsigned size = layout.protocol == IPPROTO_TCP ? segment_of(out).size
						       : out->size - layout.transport - 8;

	assert_true(checksums_hold(out));
	return text("%.*s", (int)size, out->bytes + out->size - size);
}

enum tp_drop send_text(struct firewall *firewall, struct end from, struct end to, const char *said)
{
	return send_packet(firewall, udp_with(from, to, said, strlen(said)));
}

struct receiver {
	const char *expected;
	uint32_t first; /* The number of its first byte. */
	bool has[LONGEST_TEXT];
};

/* Returns the number that it acknowledges. */
static uint32_t receive(struct receiver *receiver, const struct firewall *firewall, bool is_lost)
{
	const char *bytes = output_text(firewall);
	uint32_t start = segment_of(only_output(firewall)).sequence - receiver->first, whole = 0;

	assert_in_range(start, 0, strlen(receiver->expected) - strlen(bytes));
	assert_string_equal(bytes, text("%.*s", (int)strlen(bytes), receiver->expected + start));
	if (!is_lost)
		memset(receiver->has + start, true, strlen(bytes));
	while (receiver->has[whole])
		whole++;
	return receiver->first + whole;
}

void talk_badly(struct talk *talk, enum tp_direction direction, const char *said, const char *heard,
		uint64_t *seed)
{
	struct firewall *firewall = talk->firewall;
	char *script = tp_format("%s", said), *expected = tp_format("%s", heard);
	struct receiver receiver = {expected, .first = talk->heard[direction]};
	uint32_t first = talk->next[direction], size = (uint32_t)strlen(script), done = 0;
	uint32_t stride = 1 + random_below(seed, size);

	for (unsigned round = 0; done < size; round++) {
		uint32_t start = done + random_below(seed, 2) * random_below(seed, stride);
		uint32_t back = random_below(seed, 8), length = 1 + random_below(seed, stride + 8);

		assert_in_range(round, 0, MOST_ROUNDS);
		start = RTE_MIN(start - RTE_MIN(start, back), size - 1);
		/* Now and then the sender goes on with what it has never sent. */
		if (round % 4 == 3 && talk->next[direction] - first < size)
			start = talk->next[direction] - first;

		uint32_t sent = talk->next[direction] - first;

		length = RTE_MIN(length, size - start);
		talk->next[direction] = first + start;

		enum tp_drop fate =
			send_packet(firewall, talk_next(talk, direction, script + start, length));

		talk->next[direction] = first + RTE_MAX(sent, start + length);
		if (fate != TP_PASS) {
			assert_fate(fate, TP_DROP_GATEWAY);
			continue;
		}
		talk->heard[direction] = receive(&receiver, firewall, random_below(seed, 4) == 0);
		assert_fate(send_packet(firewall, talk_next(talk, !direction, NULL, 0)), TP_PASS);
		done = segment_of(only_output(firewall)).acknowledged - first;
	}
	assert_int_equal(done, size);
	assert_int_equal(talk->heard[direction] - receiver.first, strlen(expected));
	free(script);
	free(expected);
}
