/* An input is a byte of settings, and then what happens to one inspected connection: steps of four
 * bytes, each followed by its text.
 *
 * Either end may send anything, but is honest as a receiver. */
#include "fuzz/input.h"
#include "pipeline/receiver.h"
#include "pipeline/rule_file.h"

enum setting {
	BLOCKS = 1 << 0,
	/* The connection starts in no known protocol, so that no message ends a text. */
	IS_PLAIN = 1 << 1,
	IS_IPV6 = 1 << 2,
	HAS_NAT = 1 << 3,
	IS_UNCHECKED = 1 << 4,
	HAS_TWO_CORES = 1 << 5,
	IS_ON_DNS_PORT = 1 << 6,
};

enum action {
	DATAGRAM = 12, /* Those before it send a segment. */
	COMPLAIN,
	PAUSE,
	COMMIT,
	ACTIONS,
};

struct step {
	uint8_t action; /* With the bits below. */
	uint8_t flags; /* Which differ from an ordinary segment's. */
	int8_t shift; /* Of its sequence number. */
	uint8_t size;
};

enum {
	IS_REPLY = 1 << 4,
	IS_DECOY = 1 << 5, /* It is lost beyond the firewall. */
	IS_FAR = 1 << 6, /* Its shift is in steps of 16 MiB. */
};

#define EVIL "drop tcp any any -> any any (flow:established; content:\"evil\"; sid:1;)\n"

static const char *const rule_sets[] = {
	EVIL "alert ip any any -> any any (content:\"odd\"; flowbits:set,odd; sid:2;)\n"
	     "reject tcp any any -> any any (content:\"no\"; depth:2; flowbits:isset,odd; sid:3;)\n"
	     "drop http any any -> any any (http.uri; to_md5; content:\"|66 66|\"; sid:4;)\n"
	     "drop http any any -> any any (http.method; content:\"PUT\"; pkt_data; "
	     "content:\"bad\"; sid:5;)\n"
	     "alert dns any any -> any any (dns.query; content:\"bad\"; sid:6;)\n",
	"alert http any any -> any any (file.data; content:\"bad\"; pcre:\"/^[0-9]+/R\"; sid:7;)\n"
	"drop http any any -> any any (http.request_body; content:\"bad\"; endswith; sid:8;)\n"
	"alert tls any any -> any any (tls.sni; content:\"bad\"; sid:9;)\n"
	"alert tcp any any -> any any (dsize:3; sid:10;)\n"
	"drop icmp any any -> any any (content:\"bad\"; sid:11;)\n" EVIL,
};

static struct talk talk;
static struct receiver receivers[TP_DIRECTIONS];
static unsigned settings;
static bool must_stop_evil;

static const char *configuration(bool blocks, unsigned rules)
{
	static char text[512];

	snprintf(text, sizeof(text),
		 IPS_WITH("", "'relax': [%s], 'ips': {'mode': '%s', 'depth': 'unlimited'}") "%s",
		 rule_file(rule_sets[rules % TP_COUNT(rule_sets)]),
		 settings & IS_UNCHECKED ? "'syn', 'sequence'" : "", blocks ? "block" : "alert",
		 settings & HAS_NAT
			 ? ", 'nat': {'source': [{'name': 's', 'translate': 'interface'}]}"
			 : "");
	return text;
}

static void send_segment(struct step step, enum tp_direction direction, struct input text)
{
	talk.next[direction] += (uint32_t)step.shift << (step.action & IS_FAR ? 24 : 0);

	struct packet packet = talk_next(&talk, direction, text.bytes, text.size);
	uint64_t ended = totals_of(talk.firewall).ended;

	packet.flags ^= step.flags & (FIN | SYN | RST | ACK | URG);

	enum tp_drop fate = send_packet(talk.firewall, packet);

	/* What follows is another connection. */
	must_stop_evil &= totals_of(talk.firewall).ended == ended;
	if (fate == TP_PASS && !(step.action & IS_DECOY))
		receive(&receivers[direction], &talk, direction, packet);
	assert_false(must_stop_evil && has_received(&receivers[direction], "evil"));
}

static void complain(enum tp_direction direction, struct input text)
{
	struct talk copy = talk;
	struct packet packet = talk_next(&copy, direction, text.bytes, text.size);
	struct datagram about =
		build(readdressed(packet, talk.to[!direction], talk.from[!direction]));
	struct datagram error = build_error(talk.from[!direction].address, TIME_EXCEEDED, &about);

	send_datagram(talk.firewall, &error);
}

static void take_step(struct step step, struct input text)
{
	enum tp_direction direction = step.action & IS_REPLY ? TP_TO_CLIENT : TP_TO_SERVER;
	bool blocks = (settings ^ step.flags) & BLOCKS;

	switch (step.action % ACTIONS) {
	case DATAGRAM:
		send_packet(talk.firewall, udp_with(talk.from[direction], talk.to[direction],
						    text.bytes, text.size));
		return;
	case COMPLAIN:
		return complain(direction, text);
	case PAUSE:
		firewall_wait(talk.firewall, 1U << step.flags % 17);
		must_stop_evil &= totals_of(talk.firewall).ended == 0;
		return;
	case COMMIT:
		must_stop_evil &= blocks;
		firewall_commit(talk.firewall, configuration(blocks, step.flags / 2));
		return;
	default:
		return send_segment(step, direction, text);
	}
}

static void open_connection(void)
{
	enum tp_family family = settings & IS_IPV6 ? TP_IPV6 : TP_IPV4;
	struct firewall *firewall =
		firewall_start_with((struct setup){.slow_cores = settings & HAS_TWO_CORES ? 2 : 1},
				    "%s", configuration(settings & BLOCKS, 0));

	talk = talk_open(firewall, clients[family],
			 end_at(servers[family].address, settings & IS_ON_DNS_PORT ? 53 : 80));
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		if (settings & IS_PLAIN)
			assert_fate(talk_say(&talk, direction, "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1"),
				    TP_PASS);
		receivers[direction] = (struct receiver){.start = talk.next[direction]};
	}
}

void fuzz_start(void)
{
	assert_int_equal(start_eal(NULL), 0);
}

void fuzz_one(struct input input)
{
	struct step step;

	settings = take_number(&input, 1);
	must_stop_evil = (settings & (BLOCKS | IS_PLAIN | IS_UNCHECKED | IS_ON_DNS_PORT)) ==
			 (BLOCKS | IS_PLAIN);
	open_connection();
	while (input.size >= sizeof(step)) {
		memcpy(&step, take_bytes(&input, sizeof(step)).bytes, sizeof(step));
		take_step(step, take_bytes(&input, step.size));
	}

	struct tp_pipeline *pipeline = talk.firewall->pipeline;

	tp_pipeline_end_sessions(pipeline);
	for (unsigned core = 0; core < pipeline->slow_count; core++)
		assert_int_equal(pipeline->slow[core]->budget.used, 0);
	stop_firewalls(NULL);
}
