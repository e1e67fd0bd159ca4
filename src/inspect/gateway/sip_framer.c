#include "inspect/gateway/sip_framer.h"

#include "inspect/gateway/sip_message.h"

void tp_sip_framer_give_up(struct tp_sip_framer *framer, struct tp_budget *budget)
{
	tp_buffer_clear(&framer->message, budget);
	*framer = (struct tp_sip_framer){.is_lost = true};
}

static bool keep(struct tp_sip_framer *framer, struct tp_budget *budget, struct tp_bytes bytes)
{
	framer->is_lost = framer->message.size + bytes.size > TP_SIP_LONGEST_MESSAGE ||
			  !tp_buffer_append(&framer->message, budget, bytes);
	return !framer->is_lost;
}

/* These return whether a message is complete. */

static bool read_body(struct tp_sip_framer *framer, struct tp_budget *budget,
		      struct tp_bytes *bytes)
{
	struct tp_bytes piece = tp_bytes_first(*bytes, framer->body_left);

	*bytes = tp_bytes_after(*bytes, piece.size);
	framer->body_left -= (uint32_t)piece.size;
	return framer->keeps_body && keep(framer, budget, piece) && framer->body_left == 0;
}

static bool end_headers(struct tp_sip_framer *framer)
{
	struct tp_sip_message message;

	framer->is_lost = !tp_sip_parse(tp_buffer_bytes(&framer->message), &message);
	framer->body_left = message.length;
	framer->keeps_body = message.announces_sdp && message.length > 0 &&
			     framer->message.size + message.length <= TP_SIP_LONGEST_MESSAGE;
	return !framer->is_lost && !framer->keeps_body;
}

static bool read_line(struct tp_sip_framer *framer, struct tp_budget *budget,
		      struct tp_bytes *bytes)
{
	/* Empty lines between messages keep the connection alive. */
	if (framer->message.size == 0)
		*bytes = tp_text_trim_start(*bytes, tp_text_is_line_end);

	size_t end = tp_text_find(*bytes, '\n');
	struct tp_bytes piece = tp_bytes_first(*bytes, end + 1);

	*bytes = tp_bytes_after(*bytes, piece.size);
	if (piece.size == 0 || !keep(framer, budget, piece) || end == piece.size)
		return false;

	struct tp_bytes line =
		tp_bytes_after(tp_buffer_bytes(&framer->message), framer->line_start);
	bool is_first = framer->line_start == 0;
	struct tp_sip_message start;

	framer->line_start = framer->message.size;
	framer->is_lost = is_first && !tp_sip_parse(line, &start);
	return tp_take_line(&line).size == 0 && end_headers(framer);
}

bool tp_sip_frame(struct tp_sip_framer *framer, struct tp_budget *budget, struct tp_bytes *bytes,
		  struct tp_bytes *message)
{
	if (framer->is_handed_over) {
		tp_buffer_clear(&framer->message, budget);
		framer->line_start = 0;
		framer->is_handed_over = false;
	}
	while (bytes->size > 0 && !framer->is_lost && !framer->is_handed_over)
		framer->is_handed_over =
			(framer->body_left > 0 ? read_body : read_line)(framer, budget, bytes);
	if (framer->is_lost)
		tp_sip_framer_give_up(framer, budget);
	*message = tp_buffer_bytes(&framer->message);
	return framer->is_handed_over;
}
