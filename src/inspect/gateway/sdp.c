#include "inspect/gateway/sdp.h"

/* A port, where it is written, and what it becomes. */
struct port {
	struct tp_bytes text; /* TP_ABSENT if it is not written. */
	uint32_t number;
	uint16_t public_number;
};

/* A media line with those that follow it, or the lines before the first. */
struct section {
	struct tp_bytes lines;
	struct tp_bytes host, rtcp_host; /* TP_ABSENT if it names none. */
	struct port media, rtcp;
	bool is_udp, is_rtp;
};

static bool take_opening(struct tp_bytes *line, struct tp_bytes opening)
{
	bool has_it = tp_text_starts_with(*line, opening);

	*line = tp_bytes_after(*line, has_it ? opening.size : 0);
	return has_it;
}

/* Some senders put an IPv6 address in brackets, as a URI would. */
static struct tp_bytes without_brackets(struct tp_bytes word)
{
	return take_opening(&word, TP_BYTES("[")) ? tp_text_take_until(&word, ']') : word;
}

/* The word after "IN IP4" or "IN IP6" in a line that can name a host, or TP_ABSENT. */
static struct tp_bytes host_in(struct tp_bytes line)
{
	if (!take_opening(&line, TP_BYTES("c=")) && !take_opening(&line, TP_BYTES("o=")) &&
	    !take_opening(&line, TP_BYTES("a=rtcp:")))
		return TP_ABSENT;
	for (; line.size > 0; tp_text_take_until(&line, ' '))
		if (take_opening(&line, TP_BYTES("IN IP4 ")) ||
		    take_opening(&line, TP_BYTES("IN IP6 ")))
			return without_brackets(tp_text_take_until(&line, ' '));
	return TP_ABSENT;
}

static struct port read_port(struct tp_bytes text)
{
	struct port port = {.text = tp_leading_digits(text)};

	if (!tp_read_decimal(port.text, UINT16_MAX, &port.number))
		return (struct port){0};
	port.public_number = (uint16_t)port.number;
	return port;
}

static void read_media_line(struct tp_bytes line, struct section *section)
{
	tp_text_take_until(&line, ' ');
	section->media = read_port(tp_text_take_until(&line, ' '));

	struct tp_bytes transport = tp_text_take_until(&line, ' ');

	section->is_udp = tp_text_starts_with(transport, TP_BYTES("RTP/")) ||
			  tp_text_starts_with(transport, TP_BYTES("UDP"));
	section->is_rtp = tp_text_contains(transport, TP_BYTES("RTP/"));
}

static struct section take_section(struct tp_bytes *text)
{
	struct section section = {.lines = *text};

	do {
		struct tp_bytes line = tp_take_line(text), rest = line;

		if (take_opening(&rest, TP_BYTES("m="))) {
			read_media_line(rest, &section);
		} else if (take_opening(&rest, TP_BYTES("c="))) {
			section.host = host_in(line);
		} else if (take_opening(&rest, TP_BYTES("a=rtcp:"))) {
			section.rtcp = read_port(rest);
			section.rtcp_host = host_in(line);
		}
	} while (text->size > 0 && !tp_text_starts_with(*text, TP_BYTES("m=")));
	section.lines.size -= text->size;
	return section;
}

/* A port or an address of 0 turns a stream down, or puts it on hold. */
static void announce(const struct tp_sdp_sender *sender, struct tp_bytes host, struct port *port,
		     unsigned count)
{
	struct tp_address address;

	if (port->number != 0 && tp_read_host(host, &address) && address.value != 0)
		port->public_number =
			sender->listens(sender->context, address, (uint16_t)port->number, count);
}

/* RTCP has the port after RTP's, unless it is given another or the same. */
static void announce_section(const struct tp_sdp_sender *sender, struct section *section)
{
	struct port *media = &section->media, *rtcp = &section->rtcp;
	uint32_t distance = rtcp->text.data ? rtcp->number - media->number : section->is_rtp;
	bool is_alongside =
		distance <= 1 && media->number + distance <= UINT16_MAX &&
		(!section->rtcp_host.data || tp_text_is(section->rtcp_host, section->host));

	announce(sender, section->host, media, is_alongside ? 1 + distance : 1);
	if (is_alongside)
		rtcp->public_number = (uint16_t)(media->public_number + distance);
	else
		announce(sender, section->rtcp_host.data ? section->rtcp_host : section->host, rtcp,
			 1);
}

static void rewrite_port(struct tp_rewriter *rewriter, struct tp_bytes line,
			 const struct port *port)
{
	if (port->text.data && port->public_number != port->number &&
	    port->text.data >= line.data && port->text.data < line.data + line.size)
		tp_rewrite_number(rewriter, port->text, "", port->public_number);
}

static void rewrite_section(struct tp_rewriter *rewriter, const struct tp_sdp_sender *sender,
			    const struct section *section)
{
	for (struct tp_bytes rest = section->lines; rest.size > 0;) {
		struct tp_bytes line = tp_take_line(&rest), host = host_in(line);
		struct tp_address address;

		rewrite_port(rewriter, line, &section->media);
		rewrite_port(rewriter, line, &section->rtcp);
		if (tp_read_host(host, &address) && tp_address_equal(address, sender->own) &&
		    !tp_address_equal(address, sender->seen))
			tp_rewrite_address(rewriter, host, sender->seen);
	}
}

void tp_sdp_translate(struct tp_rewriter *rewriter, const struct tp_sdp_sender *sender)
{
	struct tp_bytes common_host = TP_ABSENT;

	for (struct tp_bytes text = rewriter->rest; text.size > 0;) {
		struct section section = take_section(&text);

		if (!tp_text_starts_with(section.lines, TP_BYTES("m=")))
			common_host = section.host;
		if (!section.host.data)
			section.host = common_host;
		if (sender->listens && section.is_udp && section.media.number != 0)
			announce_section(sender, &section);
		rewrite_section(rewriter, sender, &section);
	}
}
