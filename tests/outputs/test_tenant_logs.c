/* Tenants' event logs, when lines cannot be written. */
#include "base/heap.h"
#include "control/outputs/tenant_logs.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static json_int_t lost_by(const struct tp_tenant_logs *logs, const char *tenant)
{
	json_t *report = tp_tenant_logs_report(logs, tenant);
	json_int_t lost = json_integer_value(json_object_get(report, "lost"));

	json_decref(report);
	return lost;
}

static void what_finds_no_room_is_counted_for_its_tenant(UNUSED void **state)
{
	struct tp_head head = {.is_valid = true};
	struct event_base *loop = event_base_new();
	struct tp_error error;
	struct tp_tenant_logs *logs = tp_tenant_logs_create(loop, ".", &error);
	char line[1024] = {0};

	head.document =
		json_pack("{s{s{ss} s{ss} s{sb}}}", "tenants", "loud", "event-log", "/dev/null",
			  "broken", "event-log", "/dev/null/file", "off", "event-log", false);

	struct tp_roster *roster = tp_roster_read(&head);

	tp_tenant_logs_configure(logs, head.document, roster);
	memset(line, 'x', sizeof(line) - 1);
	for (size_t i = 0; i < TP_TENANT_LOG_WAITING_BYTES / sizeof(line) + 3; i++)
		tp_tenant_logs_add(logs, "loud", line);
	tp_tenant_logs_add(logs, "broken", line);
	tp_tenant_logs_add(logs, "off", line);
	assert_int_equal(lost_by(logs, "loud"), 3);
	assert_int_equal(lost_by(logs, "broken"), 0);

	while (lost_by(logs, "broken") == 0)
		assert_int_equal(event_base_loop(loop, EVLOOP_ONCE), 0);
	tp_tenant_logs_add(logs, "loud", line);
	assert_int_equal(lost_by(logs, "loud"), 3);
	assert_int_equal(lost_by(logs, "broken"), 1);
	assert_int_equal(lost_by(logs, "off"), 0);
	tp_tenant_logs_destroy(logs);
	event_base_free(loop);
	json_decref(head.document);
	free(roster);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_finds_no_room_is_counted_for_its_tenant),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
