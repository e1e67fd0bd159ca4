#include "pipeline/sites.h"

#include "pipeline/tunnel/keeper.h"
#include "pipeline/tunnel/state.h"

#include <stdlib.h>

static char *hex_key(unsigned size, unsigned seed)
{
	char *text = tp_allocate(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", (uint8_t)(seed + 7 * i));
	return text;
}

static char *keys_of(struct tunnel_setup setup, unsigned spi)
{
	char *key = hex_key(tp_ciphers[setup.cipher].key_size, spi);
	char *hash_key = hex_key(tp_integrities[setup.integrity].key_size, spi + 100);
	char *keys =
		tp_ciphers[setup.cipher].authenticates
			? tp_format("{'spi': %u, 'encryption-key': '%s'}", spi, key)
			: tp_format("{'spi': %u, 'encryption-key': '%s', 'integrity-key': '%s'}",
				    spi, key, hash_key);

	free(key);
	free(hash_key);
	return keys;
}

char *site_changes(struct tunnel_setup setup, bool is_far)
{
	static const char *const ends[][TP_FAMILIES] = {{"203.0.113.1", "2001:db8:f::1"},
							{"203.0.113.2", "2001:db8:f::2"}};
	char *in = keys_of(setup, 1000 + is_far), *out = keys_of(setup, 1000 + !is_far);
	const char *tunnel = "interface/site", *peer = ends[!is_far][setup.outer];
	char *changes = tp_format(
		"'zones': {'vpn': {}}, 'interfaces': {"
		"  'outside': {'addresses': ['%s/24', '%s/64']},"
		"  'dmz': {'mtu': 1500},"
		"  'site': {%s 'zone': 'vpn', 'tunnel': {%s 'interface': 'outside', 'peer': '%s',"
		"    'encryption': '%s', 'integrity': '%s', 'legacy-algorithms': true,"
		"    'manual': {'encapsulate': %s, 'inbound': %s, 'outbound': %s}}}},"
		"'neighbors': ["
		"  {'interface': 'inside', 'address': '10.0.1.254', 'mac': '02:00:00:00:01:fe'},"
		"  {'interface': 'inside', 'address': '2001:db8:1::fe', 'mac': "
		"'02:00:00:00:01:fe'},"
		"  {'interface': 'dmz', 'address': '10.0.2.254', 'mac': '02:00:00:00:02:fe'},"
		"  {'interface': 'dmz', 'address': '2001:db8:2::fe', 'mac': '02:00:00:00:02:fe'},"
		"  {'interface': 'outside', 'address': '203.0.113.254', 'mac': "
		"'02:00:00:00:03:fe'},"
		"  {'interface': 'outside', 'address': '%s', 'mac': '02:00:00:00:03:fe'}],"
		"'routes': [{'prefix': '0.0.0.0/0', 'via': '203.0.113.254'},"
		"  {'prefix': '10.1.0.0/16', 'via': '%s'}, {'prefix': '10.2.0.0/16', 'via': '%s'},"
		"  {'prefix': '2001:db8:11::/48', 'via': '%s'},"
		"  {'prefix': '2001:db8:22::/48', 'via': '%s'}]%s%s",
		ends[is_far][TP_IPV4], ends[is_far][TP_IPV6], setup.interface_keys ?: "",
		setup.tunnel_keys ?: "", peer, tp_cipher_words[setup.cipher].word,
		tp_integrity_words[setup.integrity].word, setup.is_encapsulated ? "true" : "false",
		in, out, peer, is_far ? tunnel : "10.0.1.254", is_far ? "10.0.2.254" : tunnel,
		is_far ? tunnel : "2001:db8:1::fe", is_far ? "2001:db8:2::fe" : tunnel,
		setup.other_keys ? "," : "", setup.other_keys ?: "");

	free(in);
	free(out);
	return changes;
}

static struct firewall *start_site(struct tunnel_setup setup, bool is_far)
{
	char *changes = site_changes(setup, is_far);
	struct firewall *firewall = firewall_start("%s", changes);

	free(changes);
	return firewall;
}

struct sites sites_start(struct tunnel_setup setup)
{
	return (struct sites){start_site(setup, false), start_site(setup, true)};
}

struct packet crossing(enum tp_family family, unsigned size)
{
	struct packet packet = udp(clients[family], dmz_hosts[family]);

	packet.size = (uint16_t)size;
	return packet;
}

struct datagram sealed(struct firewall *firewall, struct packet packet)
{
	assert_fate(send_packet(firewall, packet), TP_PASS);
	assert_int_equal(firewall->frames[0].link, OUTSIDE);
	return *only_output(firewall);
}

enum tp_drop relay(struct firewall *from, struct firewall *to)
{
	enum tp_drop fate = TP_PASS;

	assert_true(from->frame_count > 0);
	for (size_t i = 0; i < from->frame_count; i++)
		fate = send_on(to, OUTSIDE, &from->frames[i].datagram);
	return fate;
}

bool tunnels_through(struct firewall *from, struct firewall *to, struct packet packet)
{
	assert_fate(send_packet(from, packet), TP_PASS);
	assert_fate(relay(from, to), TP_PASS);
	return has_sent_only(to, one_hop_on(one_hop_on(packet)));
}

void tend(struct firewall *firewall, unsigned ms)
{
	for (unsigned passed = 0; passed < ms; passed += TP_TUNNEL_TICK_MS) {
		firewall->now_ms += TP_TUNNEL_TICK_MS;
		tp_tunnels_tend(firewall->pipeline, firewall->now_ms);
		firewall_settle(firewall);
	}
}

struct tp_sa *newest_sa(const struct firewall *firewall, enum tp_esp_direction direction)
{
	const struct tp_pipeline *pipeline = firewall->pipeline;

	return pipeline->vpn->keyring->newest[direction][pipeline->snapshot->tunnels[0]->id];
}

uint32_t esp_sequence(const struct datagram *esp)
{
	return ntohl(tp_get32(esp->bytes + 24));
}

uint64_t esp_nonce(const struct datagram *esp)
{
	return rte_be_to_cpu_64(tp_get64(esp->bytes + 28));
}
