#include "control/users/log.h"

#include "ipc/eve.h"

#include <glib.h>
#include <syslog.h>

static const char *const names[] = {"sign-in", "sign-out", "sign-in-failed", "sign-in-slowed"};

static void put_if_any(struct tp_json_line *line, const char *key, const char *text)
{
	if (text)
		tp_json_line_text(line, key, text);
}

void tp_user_log_add(struct tp_user_log *log, struct tp_user_event event)
{
	log->counts[event.kind]++;
	if (event.kind == TP_USER_SLOWED)
		return;

	uint64_t now_ms = (uint64_t)g_get_real_time() / 1000;
	struct tp_eve_time time = tp_eve_time(now_ms);
	struct tp_json_line line;

	g_strlcat(time.text, "+0000", sizeof(time.text));
	tp_json_line_start(&line);
	tp_json_line_text(&line, "timestamp", time.text);
	tp_json_line_text(&line, "event_type", "user");
	tp_json_line_text(&line, "src_ip", event.address);
	tp_json_line_open(&line, "turnpike");
	tp_json_line_text(&line, "event", names[event.kind]);
	put_if_any(&line, "user", event.user);
	put_if_any(&line, "source", event.source);
	put_if_any(&line, "reason", event.reason);
	tp_json_line_close(&line);
	tp_json_line_close(&line);
	tp_outputs_add_record(
		log->outputs,
		(struct tp_record){names[event.kind], line.text, now_ms,
				   event.kind == TP_USER_FAILED ? LOG_NOTICE : LOG_INFO});
}

json_t *tp_user_log_counts(const struct tp_user_log *log)
{
	json_t *counts = json_object();

	for (size_t i = 0; i < TP_USER_EVENT_KINDS; i++)
		json_object_set_new(counts, names[i], json_integer((json_int_t)log->counts[i]));
	return counts;
}
