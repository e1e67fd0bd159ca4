/* An input is a byte that picks who speaks, one that picks the algorithms, and what is said. */
#include "fuzz/input.h"
#include "pipeline/sites.h"
#include "pipeline/tunnel/state.h"
#include "sync/sa_record.h"

#include <stdlib.h>
#include <unistd.h>

#define SELECTORS \
	"'selectors': [{'local': '10.2.0.0/16', 'remote': '10.1.0.0/16'}," \
	"              {'local': '2001:db8:22::/48', 'remote': '2001:db8:11::/48'}],"

enum speaker {
	STRANGER,
	PEER,
	MEMBER,
	SPEAKERS,
};

enum {
	LONGEST = 1400
};

static struct datagram esp_with(struct firewall *near, struct input bytes)
{
	struct datagram esp = sealed(near, crossing(TP_IPV4, 8));
	const unsigned kept = TP_IPV4_HEADER + sizeof(uint32_t); /* With the SPI. */

	bytes = take_bytes(&bytes, LONGEST);
	memcpy(esp.bytes + kept, bytes.bytes, bytes.size);
	esp.size = kept + (unsigned)bytes.size;
	tp_put16(esp.bytes + 2, htons((uint16_t)esp.size));
	seal_header(&esp);
	return esp;
}

static void hear_stranger(struct sites sites, struct input input)
{
	struct datagram esp = esp_with(sites.near, input);

	assert_int_not_equal(send_on(sites.far, OUTSIDE, &esp), TP_PASS);
	assert_int_equal(sites.far->frame_count, 0);
}

static void hear_peer(struct sites sites, struct input input)
{
	enum tp_family family = take_number(&input, 1) % TP_FAMILIES;
	struct input inside = take_bytes(&input, LONGEST);
	struct tp_esp_packet packet = {rte_pktmbuf_alloc(sites.near->buffers),
				       newest_sa(sites.near, TP_OUTBOUND), .family = family};
	struct datagram esp = {.ethertype = RTE_ETHER_TYPE_IPV4};

	memcpy(rte_pktmbuf_append(packet.mbuf, (uint16_t)inside.size), inside.bytes, inside.size);
	tp_esp_seal(sites.near->pipeline->vpn->cores, &packet, 1);
	assert_fate(packet.verdict, TP_PASS);
	esp.size = packet.mbuf->pkt_len;
	memcpy(esp.bytes, rte_pktmbuf_mtod(packet.mbuf, void *), esp.size);
	rte_pktmbuf_free(packet.mbuf);
	send_on(sites.far, OUTSIDE, &esp);
	for (size_t i = 0; i < sites.far->frame_count; i++) {
		const struct frame *frame = &sites.far->frames[i];

		if (frame->link == OUTSIDE)
			assert_int_equal(layout_of(&frame->datagram).protocol, IPPROTO_ESP);
		else
			assert_int_equal(frame->link, DMZ);
	}
}

static void hear_member(struct sites sites, struct input input)
{
	struct tp_codec codec = tp_codec_to_read(input.bytes, input.size);
	struct tp_sa_terms *terms = tp_sa_record_read(&codec);

	if (!terms)
		return;

	uint8_t *room = tp_allocate(1, tp_sa_record_room(terms));
	struct tp_codec writer = tp_codec_to_write(room, tp_sa_record_room(terms));
	struct tp_crypto *crypto = sites.far->pipeline->vpn->crypto;

	tp_sa_record_write(&writer, terms);
	codec = tp_codec_to_read(room, (size_t)(writer.at - room));

	struct tp_sa_terms *again = tp_sa_record_read(&codec);
	struct tp_sa *sa = tp_sa_create(crypto, terms);

	assert_true(again && tp_terms_agree(terms, again));
	if (sa)
		tp_sa_destroy(crypto, sa);
	tp_terms_free(again);
	tp_terms_free(terms);
	free(room);
}

void fuzz_start(void)
{
	assert_int_equal(start_eal(NULL), 0);
}

/* The fixture's state folder is the working one, and libFuzzer needs its own back. */
void fuzz_one(struct input input)
{
	static void (*const hear[SPEAKERS])(struct sites, struct input) = {
		[STRANGER] = hear_stranger, [PEER] = hear_peer, [MEMBER] = hear_member};
	enum speaker speaker = take_number(&input, 1) % SPEAKERS;
	unsigned choice = take_number(&input, 1);
	struct tunnel_setup setup = {.cipher = choice % TP_CIPHERS,
				     .integrity = choice % TP_INTEGRITIES,
				     .tunnel_keys =
					     choice & 0x80 ? "'extended-sequence': true," : ""};
	char *home = getcwd(NULL, 0);

	assert_int_equal(chdir(scratch_folder()), 0);

	struct sites sites = sites_start(setup);

	setup.tunnel_keys = choice & 0x80 ? "'extended-sequence': true," SELECTORS : SELECTORS;

	char *changes = site_changes(setup, true);

	firewall_commit(sites.far, changes);
	hear[speaker](sites, input);
	stop_firewalls(NULL);
	unlink("tunnels.json");
	assert_int_equal(chdir(home), 0);
	free(changes);
	free(home);
}
