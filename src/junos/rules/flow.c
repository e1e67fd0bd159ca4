/* What holds for all sessions: timeouts, gateways and where they are logged. */
#include "base/address.h"
#include "junos/rules/rules.h"

enum {
	TCP_TIMEOUT_S = 1800, /* Also of protocols without ports. */
	UDP_TIMEOUT_S = 60,
};

static void copy_number(struct tp_srx_system *system, json_t *object, const char *key,
			const char *path)
{
	unsigned number = tp_srx_number(system->file, system->security, path, UINT16_MAX, 0);

	if (number != 0)
		json_object_set_new(object, key,
				    tp_srx_trace(system->import, json_integer(number),
						 tp_srx_peek(system->file, system->security, path),
						 TP_SRX_LEAVE_OUT));
}

static void translate_gateways(struct tp_srx_system *system)
{
	TP_SRX_EACH (gateway, tp_srx_take(system->file, system->security, "alg")) {
		struct tp_srx_node *off = tp_srx_take(system->file, gateway, "disable");

		if (!tp_srx_among(gateway->word, "ftp tftp sip"))
			(off ? tp_srx_ignore : tp_srx_lack)(gateway,
							    "Turnpike has no such gateway");
		else if (off)
			json_object_set_new(tp_srx_map(system->config, "gateways"), gateway->word,
					    json_false());
	}
}

static void translate_log(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;

	TP_SRX_EACH (stream, tp_srx_peek(file, system->security, "log stream")) {
		const struct tp_srx_node *host = tp_srx_peek(file, stream, "host");
		struct tp_address address;

		for (struct tp_srx_node *name = host ? host->first : NULL; name;
		     name = name->next) {
			if (!tp_address_parse(name->word, &address))
				continue;
			if (json_object_get(system->config, "logging")) {
				tp_srx_lack(stream, "events go to one collector");
				continue;
			}
			tp_srx_accept(name);
			json_object_set_new(
				system->config, "logging",
				json_pack("{s{ss si}}", "syslog", "address", name->word, "port",
					  (int)MAX(1, tp_srx_number(file,
								    tp_srx_peek(file, name, "port")
									    ? name
									    : host,
								    "port", UINT16_MAX, 514))));
			tp_srx_remark(file, TP_SRX_NOTES, name->line,
				      "events reach %s over the host's own network, in Suricata's "
				      "EVE layout",
				      name->word);
		}
	}
}

static void translate_families(struct tp_srx_system *system)
{
	TP_SRX_EACH (family,
		     tp_srx_take(system->file, system->security, "forwarding-options family")) {
		struct tp_srx_node *mode = tp_srx_value(system->file, family, "mode");

		if (tp_srx_is(mode, "packet-based"))
			tp_srx_refuse(
				mode,
				"there is no packet mode: all traffic needs zones and policies");
		else if (tp_srx_is(family, "inet6") && tp_srx_is(mode, "drop"))
			json_array_insert_new(
				tp_srx_list(system->config, "policies"), 0,
				json_pack("{ss s[s] ss}", "name",
					  tp_srx_name(system, "policy", "no-ipv6", NULL), "source",
					  "any-ipv6", "action", "deny"));
	}
}

void tp_srx_translate_flow(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *flow = tp_srx_take(file, system->security, "flow"),
				 *tcp = tp_srx_take(file, flow, "tcp-session");

	/* policies.c has given the first two to each permit. */
	tp_srx_take(file, tcp, "no-syn-check");
	tp_srx_take(file, tcp, "no-sequence-check");
	tp_srx_take(file, tcp, "strict-syn-check");
	tp_srx_take(file, tcp, "rst-sequence-check");
	tp_srx_ignore_each(flow,
			   "aging syn-flood-protection-mode power-mode-ipsec power-mode-disable "
			   "ipsec-performance-acceleration load-distribution sync-icmp-session "
			   "pending-sess-queue-length route-change-timeout",
			   "Turnpike has its own logs and tuning");
	tp_srx_ignore_each(tp_srx_peek(file, flow, "tcp-mss"), "ipsec-vpn gre-in gre-out",
			   "the MSS is made to fit each tunnel");
	translate_families(system);
	if (system->tenant)
		return;

	json_t *settings = tp_srx_map(system->config, "flow"),
	       *timeouts = tp_srx_map(settings, "timeouts");

	json_object_update_new(timeouts, json_pack("{si si si}", "tcp-established", TCP_TIMEOUT_S,
						   "udp", UDP_TIMEOUT_S, "other", TCP_TIMEOUT_S));
	copy_number(system, timeouts, "tcp-opening", "flow tcp-session tcp-initial-timeout");
	copy_number(system, timeouts, "tcp-closed",
		    "flow tcp-session time-wait-state session-timeout");
	copy_number(system, settings, "tcp-mss", "flow tcp-mss all-tcp mss");
	translate_gateways(system);
	translate_log(system);
}
