/* An input is a byte that picks the transport and the port, one that sets a budget, and then the
 * steps of a session with a tilde after each. A step's first byte says which end does what. */
#include "base/heap.h"
#include "fuzz/input.h"
#include "inspect/protocol/samples.h"

enum {
	BUDGET_UNIT = 200,
};

enum deed {
	SAYS,
	SEALS, /* The bytes go as the frames of a QUIC packet. In a stream, they go missing. */
	CLOSES,
	DEEDS,
};

struct session {
	bool is_stream;
	uint16_t port;
	struct input steps;
};

static void seal(struct transcript *heard, enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_bytes origin = tp_bytes_first(bytes, 1);
	struct text datagram = {0};

	add_initial(&datagram, &(struct initial){QUIC_1, direction, origin, origin, 0, 1},
		    tp_bytes_after(bytes, 1));
	say_text(heard, direction, &datagram);
}

static struct transcript *play(struct session session, size_t longest, size_t budget)
{
	struct transcript *heard = transcript_within(budget, session.is_stream, session.port);

	while (session.steps.size > 0) {
		uint32_t choice = take_number(&session.steps, 1);
		enum tp_direction direction = choice % TP_DIRECTIONS;
		enum deed deed = choice / TP_DIRECTIONS % DEEDS;
		struct input step = take_until(&session.steps, '~');
		struct tp_bytes bytes = {step.bytes, step.size};

		if (deed == CLOSES)
			tp_conversation_close(heard->conversation, direction, &heard->listener);
		else if (deed == SEALS && session.is_stream)
			miss(heard, direction, bytes.size);
		else if (deed == SEALS)
			seal(heard, direction, bytes);
		else
			for (; bytes.size > 0; bytes = tp_bytes_after(bytes, longest))
				say(heard, direction, tp_bytes_first(bytes, longest));
	}
	hang_up(heard);
	return heard;
}

/* OpenSSL keeps what it loads for the first packet. */
void fuzz_start(void)
{
	struct transcript *heard = transcript_of_datagrams(443);

	seal(heard, TP_TO_SERVER, TP_BYTES("a"));
	transcript_free(heard);
}

void fuzz_one(struct input input)
{
	static const uint16_t ports[] = {443, 53, 8000};
	uint32_t choice = take_number(&input, 1), budget = take_number(&input, 1);
	struct session session = {choice % 2 == 0, ports[choice / 2 % TP_COUNT(ports)], input};
	struct transcript *whole = play(session, SIZE_MAX, SIZE_MAX);
	struct transcript *poor = play(session, SIZE_MAX, (size_t)(budget + 1) * BUDGET_UNIT);

	if (!status_of(poor)->has_overflowed)
		assert_same_transcripts(whole, poor);
	if (session.is_stream) {
		struct transcript *cut = play(session, 1 + budget % 8, SIZE_MAX);

		assert_same_transcripts(whole, cut);
		transcript_free(cut);
	}
	transcript_free(whole);
	transcript_free(poor);
}
