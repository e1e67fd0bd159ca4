/* The reports that are made from the shared counters, and the metrics that are made from them. */
#include "fixture.h"

#include "control/outputs/exposition.h"
#include "control/outputs/status.h"

#include <string.h>

static struct tp_shared *start_dataplane(void)
{
	struct tp_error error;
	struct tp_shared *dataplane = tp_shared_create(state_dir, 2, &error);

	assert_non_null(dataplane);

	struct tp_counters *counters = tp_shared_counters(dataplane);

	*counters = (struct tp_counters){
		.pid = 99,
		.revision = 4,
		.started_ms = 1000,
		.heartbeat_ms = 8000,
		.max_sessions = 100,
		.session_table_bytes = 25600,
		.heap = {1, 2},
		.buffers = 64,
		.buffers_in_use = 5,
		.core_count = 5000, /* Not to be believed. */
		.loads = {{.busy_us = 1500000, .recent_permille = 125}},
		.roles = {{.cpu = 2, .express = true}, {.cpu = 3, .slow = true, .node = 1}},
		.management_cpus = {1, 4},
	};
	counters->cores[0].received = 100;
	counters->cores[0].express = 80;
	counters->cores[0].drops[TP_DROP_MALFORMED] = 1;
	counters->cores[1].drops[TP_DROP_MALFORMED] = 2;
	counters->cores[1].drops[TP_DROP_NO_ROUTE] = 3;
	counters->cores[1].slow = 10;
	counters->cores[1].host = 4;
	counters->cores[1].sessions_opened = 9;
	counters->cores[1].sessions_ended = 2;
	counters->cores[1].icmp_errors_sent = 3;
	counters->cores[1].sessions_aged = 1;
	counters->cores[0].cookies_sent = counters->cores[0].screened[TP_SCREEN_SYN_FLOOD] = 8;
	counters->cores[0].cookies_accepted = 2;
	counters->cores[1].events_lost = 5;
	return dataplane;
}

static void status_adds_up_the_cores(void **state)
{
	struct tp_shared *dataplane = start_dataplane();
	json_t *report = tp_status_report(dataplane, parse_json("{'file':{'lost':1}}"), 8050);

	(void)state;
	json_object_del(report, "control");
	assert_int_equal(json_integer_value(
				 json_object_get(json_object_get(report, "screened"), "syn-flood")),
			 8);
	json_object_del(report, "screened");
	json_object_del(report, "inspection");
	assert_json(report,
		    "{'version':'" TP_VERSION "','revision':4,'dataplane':{'state':'forwarding',"
		    "'pid':99,'uptime':7,'hugepages':false,'heap':{'allocated':1,'resident':2},"
		    "'buffers':{'in-use':5,'total':64},"
		    "'cores':[{'cpu':2,'node':0,'roles':['express'],'packets':{'received':100,'"
		    "express':80,"
		    "'slow':0,'host':0,'dropped':1}},{'cpu':3,'node':1,'roles':['slow'],'packets':{"
		    "'received':0,'express':0,'slow':10,'host':4,'dropped':5}}],'management-cpus':["
		    "0,66]},"
		    "'sessions':{'active':7,'max':100,'opened':9,'aged':1,'table-bytes':25600},"
		    "'packets':{'received':100,'express':80,'slow':10,'host':4,'dropped':6},"
		    "'icmp-errors':{'sent':3,'suppressed':0},'events':{'lost':6},"
		    "'syn-cookies':{'sent':8,'accepted':2},'cluster':null,"
		    "'tunnels':{'configured':0,'up':0},"
		    "'outputs':{'ring':{'lost':5},'file':{'lost':1}}}");
	json_decref(report);
	tp_shared_close(dataplane);
}

static void drops_and_cores_are_listed(void **state)
{
	struct tp_shared *dataplane = start_dataplane();
	json_t *report = tp_drops_report(dataplane);
	json_t *drops = json_object_get(report, "drops");

	(void)state;
	json_object_update_new(report, tp_cores_report(dataplane));
	assert_int_equal(json_array_size(drops), TP_DROPS - 1);
	assert_json(json_object_get(json_array_get(drops, TP_DROP_MALFORMED - 1), "packets"), "3");
	assert_json(json_array_get(json_object_get(report, "cores"), 0),
		    "{'cpu':2,'node':0,'roles':['express'],'busy-percent':12.5,'busy-seconds':1.5,'"
		    "packets':"
		    "{'received':100,'express':80,'slow':0,'host':0,'dropped':1}}");
	json_decref(report);
	tp_shared_close(dataplane);
}

static void labels_stay_text_and_unknown_values_are_left_out(void **state)
{
	json_t *reports = json_pack("{s[{ss ss}] s{sn}}", "ports", "name", "a\"} 0\nb\\", "link",
				    "up", "status", "revision");
	struct evbuffer *page = evbuffer_new();

	(void)state;
	tp_exposition_write(page, reports);
	evbuffer_add(page, "", 1);

	const char *text = (const char *)evbuffer_pullup(page, -1);

	assert_non_null(strstr(text, "\nturnpike_port_up{port=\"a\\\"} 0\\nb\\\\\"} 1\n"));
	assert_null(strstr(text, "\nturnpike_config_revision"));
	evbuffer_free(page);
	json_decref(reports);
}

static void each_of_a_cards_counters_is_a_sample(void **state)
{
	json_t *reports = parse_json(
		"{'ports':[{'name':'wan','card-counters':{'rx_crc_errors':3,'tx_errors':0}}]}");
	struct evbuffer *page = evbuffer_new();

	(void)state;
	tp_exposition_write(page, reports);
	evbuffer_add(page, "", 1);
	assert_non_null(strstr(
		(const char *)evbuffer_pullup(page, -1),
		"\nturnpike_port_card_counters_total{port=\"wan\",counter=\"rx_crc_errors\"} 3"
		"\nturnpike_port_card_counters_total{port=\"wan\",counter=\"tx_errors\"} 0\n"));
	evbuffer_free(page);
	json_decref(reports);
}

static void a_cluster_has_its_status_and_metrics(void **state)
{
	struct tp_shared *dataplane = start_dataplane();
	struct evbuffer *page = evbuffer_new();

	(void)state;
	tp_shared_counters(dataplane)->cluster =
		(struct tp_cluster_counters){.member = 2,
					     .stance = TP_STANCE_STANDBY,
					     .role_changes = 3,
					     .paths_up = 1,
					     .is_in_step = 1,
					     .lag_ms = 250,
					     .records_received = 9};

	json_t *reports =
		json_pack("{so}", "status", tp_status_report(dataplane, json_object(), 8050));

	assert_json(
		json_object_get(json_object_get(reports, "status"), "cluster"),
		"{'id':2,'role':'standby','role-changes':3,'faults':0,'paths-up':1,'in-step':true,"
		"'lag-seconds':0.25,'records':{'sent':0,'received':9,'refused':0},'crossed':{'sent'"
		":0,'received':0,'lost':0},'heartbeats-"
		"refused':0}");
	tp_exposition_write(page, reports);
	evbuffer_add(page, "", 1);

	const char *text = (const char *)evbuffer_pullup(page, -1);

	assert_non_null(strstr(text, "\nturnpike_cluster_role{role=\"master\"} 0\n"));
	assert_non_null(strstr(text, "\nturnpike_cluster_role{role=\"standby\"} 1\n"));
	assert_non_null(strstr(text, "\nturnpike_cluster_lag_seconds 0.25\n"));
	assert_non_null(strstr(text, "\nturnpike_cluster_records_total{outcome=\"received\"} 9\n"));
	evbuffer_free(page);
	json_decref(reports);
	tp_shared_close(dataplane);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(status_adds_up_the_cores),
		FIXTURE_TEST(each_of_a_cards_counters_is_a_sample),
		FIXTURE_TEST(drops_and_cores_are_listed),
		FIXTURE_TEST(a_cluster_has_its_status_and_metrics),
		cmocka_unit_test(labels_stay_text_and_unknown_values_are_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
