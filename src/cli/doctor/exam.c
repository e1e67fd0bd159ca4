#include "cli/doctor/exam.h"

#include "base/heap.h"
#include "ipc/json_text.h"
#include "ipc/state_dir.h"

#include <string.h>

/* The text that the calling function's format and arguments make. */
#define FORMATTED(exam, format) \
	({ \
		va_list arguments; \
		va_start(arguments, format); \
		char *formatted = tp_format_list(format, arguments); \
		va_end(arguments); \
		tp_machine_keep((exam)->machine, formatted); \
	})

static const char *const severity_names[] = {
	[TP_FINE] = "ok",
	[TP_NOTE] = "note",
	[TP_WARNING] = "warning",
	[TP_ERROR] = "error",
};

const char *tp_phrase(struct tp_exam *exam, const char *format, ...)
{
	return FORMATTED(exam, format);
}

void tp_find(struct tp_exam *exam, enum tp_severity severity, const char *format, ...)
{
	json_t *message = tp_json_string(FORMATTED(exam, format));

	if (severity == TP_ERROR && !exam->is_configured)
		severity = TP_WARNING;
	exam->counts[severity]++;
	json_array_append_new(exam->findings,
			      json_pack("{ss ss so sn sn s[]}", "check", exam->check, "severity",
					severity_names[severity], "message", message, "caution",
					"advice", "commands"));
}

static json_t *latest(const struct tp_exam *exam)
{
	return json_array_get(exam->findings, json_array_size(exam->findings) - 1);
}

void tp_caution(struct tp_exam *exam, const char *format, ...)
{
	json_object_set_new(latest(exam), "caution", tp_json_string(FORMATTED(exam, format)));
}

void tp_advise(struct tp_exam *exam, const char *format, ...)
{
	json_object_set_new(latest(exam), "advice", tp_json_string(FORMATTED(exam, format)));
}

void tp_prescribe(struct tp_exam *exam, const char *format, ...)
{
	json_array_append_new(json_object_get(latest(exam), "commands"),
			      tp_json_string(FORMATTED(exam, format)));
}

void tp_prescribe_boot(struct tp_exam *exam, const char *topic, const char *parameters)
{
	tp_prescribe(exam,
		     "echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX %s\"' | "
		     "sudo tee /etc/default/grub.d/turnpike-%s.cfg",
		     parameters, topic);
	tp_prescribe(exam, "sudo update-grub && sudo reboot");
}

void tp_prescribe_setting(struct tp_exam *exam, const char *path, const char *value)
{
	const char *change =
		value ? tp_phrase(exam, "set %s %s", tp_quoted(exam, path), tp_quoted(exam, value))
		      : tp_phrase(exam, "delete %s", tp_quoted(exam, path));

	if (exam->config_file) {
		if (value)
			tp_advise(exam, "Set %s to %s.", path, value);
		else
			tp_advise(exam, "Leave out %s.", path);
		tp_prescribe(exam, "editor -- %s", tp_quoted(exam, exam->config_file));
	} else if (strcmp(exam->state_dir, TP_DEFAULT_STATE_DIR) == 0) {
		tp_prescribe(exam, "sudo turnpike %s", change);
		tp_prescribe(exam, "sudo systemctl restart turnpike-dp");
	} else {
		tp_advise(exam, "It takes effect when the data plane next starts.");
		tp_prescribe(exam, "sudo turnpike %s --state-dir=%s", change,
			     tp_quoted(exam, exam->state_dir));
	}
}

const char *tp_quoted(struct tp_exam *exam, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:";

	if (*text && text[strspn(text, plain)] == '\0')
		return text;

	char *quoted = tp_allocate(strlen(text) + 1, sizeof("'\\''")), *end = quoted;

	*end++ = '\'';
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *text;
	}
	*end = '\'';
	return tp_machine_keep(exam->machine, quoted);
}

const char *tp_cpu_ranges(struct tp_exam *exam, const cpu_set_t *cpus)
{
	const char *text = "";

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned first = cpu;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
			cpu++;
		text = tp_phrase(exam, "%s%s%u", text, *text ? "," : "", first);
		if (cpu > first)
			text = tp_phrase(exam, "%s-%u", text, cpu);
	}
	return text;
}
