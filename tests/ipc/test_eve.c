#include "fixture.h"

#include "ipc/eve.h"

#include <netinet/in.h>
#include <string.h>

static struct tp_endpoints endpoints(const char *source, uint16_t source_port,
				     const char *destination, uint16_t destination_port)
{
	struct tp_endpoints out = {.source_port = source_port,
				   .destination_port = destination_port};

	assert_true(tp_address_parse(source, &out.source));
	assert_true(tp_address_parse(destination, &out.destination));
	return out;
}

static void assert_record(const struct tp_event *event, const char *expected)
{
	struct tp_json_line line;

	tp_eve_write(&line, event);

	json_t *record = json_loads(line.text, JSON_REJECT_DUPLICATES, NULL);

	assert_json(record, expected);
	json_decref(record);
}

static void a_close_is_a_flow_record(void **state)
{
	struct tp_event event = {
		.kind = TP_EVENT_CLOSE,
		.end_reason = TP_END_CLOSED,
		.protocol = IPPROTO_TCP,
		.opened_ms = 1700000000005,
		.time_ms = 1700000062250,
		.flow_id = 81,
		.original = endpoints("10.0.0.5", 40000, "198.51.100.7", 443),
		.translated = endpoints("203.0.113.1", 1024, "198.51.100.7", 443),
		.packets = {10, 8},
		.bytes = {900, 5000000000},
		.policy = "web",
		.interface = "lan",
		.from_zone = "trust",
		.to_zone = "untrust",
	};

	(void)state;
	assert_record(&event,
		      "{'timestamp':'2023-11-14T22:14:22.250000+0000','flow_id':81,"
		      "'in_iface':'lan','event_type':'flow','src_ip':'10.0.0.5','src_port':40000,"
		      "'dest_ip':'198.51.100.7','dest_port':443,'proto':'TCP',"
		      "'flow':{'pkts_toserver':10,'pkts_toclient':8,'bytes_toserver':900,"
		      "'bytes_toclient':5000000000,'start':'2023-11-14T22:13:20.005000+0000',"
		      "'end':'2023-11-14T22:14:22.250000+0000','age':62,'state':'closed',"
		      "'reason':'timeout','alerted':false},"
		      "'turnpike':{'event':'close','policy':'web','from-zone':'trust',"
		      "'to-zone':'untrust','end-reason':'closed','translated':{"
		      "'source':'203.0.113.1','source-port':1024,'destination':'198.51.100.7',"
		      "'destination-port':443}}}");
}

static void an_open_ping_has_a_type_and_no_ports(void **state)
{
	struct tp_event event = {
		.kind = TP_EVENT_OPEN,
		.protocol = IPPROTO_ICMPV6,
		.flow_id = 3,
		.original = endpoints("2001:db8::1", 77, "2001:db8::2", 128),
		.translated = endpoints("2001:db8::9", 77, "2001:db8::2", 128),
	};

	(void)state;
	assert_record(&event, "{'timestamp':'1970-01-01T00:00:00.000000+0000','flow_id':3,"
			      "'event_type':'flow_open','src_ip':'2001:db8::1',"
			      "'dest_ip':'2001:db8::2','proto':'IPv6-ICMP','icmp_type':128,"
			      "'turnpike':{'event':'open','translated':{'source':'2001:db8::9',"
			      "'destination':'2001:db8::2'}}}");
}

static void a_reject_is_a_drop_record_and_names_stay_text(void **state)
{
	struct tp_event event = {
		.kind = TP_EVENT_REJECT,
		.protocol = 253,
		.original = endpoints("10.0.0.5", 0, "10.0.1.6", 0),
		.policy = "a\n\xff",
	};

	(void)state;
	assert_record(&event, "{'timestamp':'1970-01-01T00:00:00.000000+0000','event_type':'drop',"
			      "'src_ip':'10.0.0.5','dest_ip':'10.0.1.6','proto':'253',"
			      "'drop':{'reason':'rules'},"
			      "'turnpike':{'event':'reject','policy':'a\\n?'}}");
}

static void an_alert_survives_any_byte_in_every_place(void **state)
{
	struct tp_event event = {.kind = TP_EVENT_ALERT,
				 .original = endpoints("10.0.0.5", 1, "10.0.1.6", 2),
				 .alert.sid = UINT32_MAX};
	char *signature = event.alert.signature;
	struct tp_json_line line;

	(void)state;
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		const char *read;
		json_int_t sid;

		memset(signature, byte, sizeof(event.alert.signature) - 1);
		memset(event.alert.category, byte, sizeof(event.alert.category) - 1);
		memset(event.policy, byte, sizeof(event.policy) - 1);
		tp_eve_write(&line, &event);

		json_t *record = json_loads(line.text, 0, NULL);

		assert_int_equal(json_unpack(record, "{s{sssI}}", "alert", "signature", &read,
					     "signature_id", &sid),
				 0);
		assert_int_equal(sid, UINT32_MAX);
		assert_int_equal(strspn(read, (char[]){byte < 0x80 ? byte : '?', 0}),
				 strlen(signature));
		assert_null(strchr(line.text, '\n'));
		json_decref(record);
	}
}

static void a_change_of_role_has_no_addresses(void **state)
{
	(void)state;
	assert_record(&(struct tp_event){.kind = TP_EVENT_ROLE,
					 .role = {TP_STANCE_MASTER, TP_CAUSE_PLANNED, "b"}},
		      "{'timestamp':'1970-01-01T00:00:00.000000+0000','event_type':'cluster',"
		      "'turnpike':{'event':'role','member':'b','role':'master','cause':'planned',"
		      "'description':'An administrator asked for it.'}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_close_is_a_flow_record),
		cmocka_unit_test(a_change_of_role_has_no_addresses),
		cmocka_unit_test(an_open_ping_has_a_type_and_no_ports),
		cmocka_unit_test(a_reject_is_a_drop_record_and_names_stay_text),
		cmocka_unit_test(an_alert_survives_any_byte_in_every_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
