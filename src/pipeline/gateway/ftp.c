#include "pipeline/gateway/control.h"

static void announce(struct tp_visit *visit, struct tp_control *control,
		     enum tp_direction direction, const struct tp_ftp_announcement *heard,
		     size_t unread)
{
	struct tp_crossing ends = tp_control_crossing(control, direction);
	struct tp_announcement announcement = {
		.direction = direction,
		.address = heard->form == TP_FTP_PORT_ALONE ? ends.before.source : heard->address,
		.port = heard->port,
		.count = 1,
	};
	uint8_t text[TP_FTP_TEXT];

	/* A server, too, keeps only the latest. */
	tp_control_withdraw_all(visit, control);

	enum tp_answer answer = tp_control_expect(visit, control, &announcement);

	if (answer == TP_ANSWER_REFUSED)
		tp_control_break_off(visit);
	else if (answer == TP_ANSWER_EXPECTED && control->sides[direction].is_rewritten)
		tp_control_replace(
			visit, control, direction, heard->text, heard->following + unread,
			tp_ftp_write(heard, ends.after.source, announcement.public_port, text));
}

static void read_lines(struct tp_visit *visit, struct tp_control *control,
		       enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_ftp_announcement heard;

	while (tp_ftp_read(&control->ftp, direction, &bytes, &heard))
		announce(visit, control, direction, &heard, bytes.size);
	control->has_seen_enough = control->ftp.is_over;
}

static void lose_track(struct tp_visit *visit, struct tp_control *control,
		       enum tp_direction direction)
{
	(void)visit;
	tp_ftp_skip(&control->ftp, direction);
}

static bool is_at_rest(const struct tp_control *control)
{
	const struct tp_ftp *ftp = &control->ftp;

	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		if (ftp->lines[i].size > 0 || ftp->lines[i].is_cut)
			return false;
	return ftp->open_reply == 0;
}

static void resume(struct tp_control *control)
{
	control->ftp.has_command = true;
}

static size_t undecided(const struct tp_control *control, enum tp_direction direction)
{
	return tp_ftp_undecided(&control->ftp, direction);
}

const struct tp_gateway_kind tp_ftp_gateway = {
	.purpose = "each data connection that it announces",
	.announced_protocol = IPPROTO_TCP,
	.patience_s = 60,
	.most_promises = 1,
	.read = read_lines,
	.lose_track = lose_track,
	.is_at_rest = is_at_rest,
	.resume = resume,
	.undecided = undecided,
};
