#include "pipeline/rule_file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A file without a name leaves nothing behind. Each is a new one, and so counts as a change. */
const char *rule_file(const char *rules)
{
	static char path[32];
	static int kept = -1;
	int fresh = memfd_create("rules", 0);

	assert_int_equal(write(fresh, rules, strlen(rules)), strlen(rules));
	if (kept < 0) {
		kept = fresh;
	} else {
		dup2(fresh, kept);
		close(fresh);
	}
	snprintf(path, sizeof(path), "/dev/fd/%d", kept);
	return path;
}

const char *alerts_of(const struct firewall *firewall)
{
	static char text[256];
	size_t size = 0;

	text[0] = '\0';
	for (size_t i = 0; i < firewall->event_count && size < sizeof(text) - 16; i++)
		if (firewall->events[i].kind == TP_EVENT_ALERT)
			size += sprintf(text + size, "%s%u", size ? " " : "",
					firewall->events[i].alert.sid);
	return text;
}

struct talk talk_to_port(struct firewall *firewall, enum tp_family family, unsigned port)
{
	static unsigned client_port = 10000;

	return talk_open(firewall, end_at(clients[family].address, client_port++),
			 end_at(servers[family].address, port));
}
