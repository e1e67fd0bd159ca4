/* The set-up of ports, against stand-ins for i40e and ice. */
#include "eal.h"
#include "runtime/card.h"
#include "unit.h"

#include "runtime/link.h"
#include "runtime/objects.h"
#include "runtime/port_state.h"

#include <jansson.h>

static struct tp_port_config settings[2];
static struct tp_interface_config interface;
static struct tp_config config;
static struct tp_core_plan plan;
static struct tp_pools pools;
static struct tp_ports ports;
static struct tp_error error;

/* Two ports on node 0, which has two express cores. Node 1 has one. */
static int begin(UNUSED void **state)
{
	settings[0] = (struct tp_port_config){.name = "lan", .device = "0000:3b:00.0"};
	settings[1] = (struct tp_port_config){.name = "wan", .device = "0000:af:00.0,opt=1"};
	interface = (struct tp_interface_config){.mtu = RTE_ETHER_MTU};
	config = (struct tp_config){
		.ports = settings, .port_count = 2, .interfaces = &interface, .interface_count = 1};
	plan = (struct tp_core_plan){
		.cores = {{.express = true},
			  {.slow = true},
			  {.express = true, .node = 1},
			  {.express = true}},
		.count = 4,
		.express_count = 3,
		.ports = {{true, true, 0}, {true, true, 0}},
	};
	return 0;
}

static int end(UNUSED void **state)
{
	tp_ports_stop(&ports);
	if (pools.of_port[1] != pools.of_port[0])
		rte_mempool_free(pools.of_port[1]);
	rte_mempool_free(pools.of_port[0]);
	pools = (struct tp_pools){0};
	cards_unplug();
	return 0;
}

#define CARD_TEST(test) cmocka_unit_test_setup_teardown(test, begin, end)

/* Returns the card of "lan". That of "wan" follows it in memory. */
static struct card *plug_in(enum card_model model)
{
	struct card *lan = card_plug_in("0000:3b:00.0", model);

	card_plug_in("0000:af:00.0", model);
	return lan;
}

/* On one small pool, unless the test has made others. */
static bool start(void)
{
	if (!pools.of_port[0])
		pools.of_port[0] = pools.of_port[1] = tp_buffers_create(1024, interface.mtu);
	return tp_ports_find(&ports, &config, &error) &&
	       tp_ports_start(&ports, &config, &plan, &pools, &error);
}

static void assert_refused(enum card_model model, const char *words)
{
	plug_in(model);
	assert_false(start());
	if (!strstr(error.text, words))
		fail_msg("\"%s\" lacks \"%s\"", error.text, words);
	end(NULL);
	begin(NULL);
}

static void every_model_starts_on_its_vector_code_with_any_mtu(UNUSED void **state)
{
	static const unsigned mtus[] = {1500, 2022, 2023, 9000, TP_MAX_MTU};

	for (enum card_model model = XL710; model <= E810_IN_SAFE_MODE; model++) {
		for (size_t i = 0; i < RTE_DIM(mtus); i++) {
			struct card *card = plug_in(model);

			interface.mtu = mtus[i];
			assert_true(start());
			assert_int_equal(card->conf.rxmode.mtu, mtus[i]);
			assert_string_equal(tp_port_state(&ports, 0).receive_mode.info,
					    "Vector AVX2");
			assert_string_equal(tp_port_state(&ports, 0).transmit_mode.info,
					    "Vector AVX2");
			assert_true(card->takes_multicast);
			end(NULL);
			assert_true(card->is_closed && !card->on_link);
		}
	}
}

static void flows_are_spread_by_a_random_key_of_full_length(UNUSED void **state)
{
	static const uint64_t needed = RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_FRAG_IPV6 |
				       RTE_ETH_RSS_NONFRAG_IPV4_TCP | RTE_ETH_RSS_NONFRAG_IPV6_UDP |
				       RTE_ETH_RSS_NONFRAG_IPV4_OTHER;
	static const enum card_model models[] = {XL710, E810};

	for (size_t i = 0; i < RTE_DIM(models); i++) {
		struct card *card = plug_in(models[i]);
		const struct rte_eth_rss_conf *rss = &card->conf.rx_adv_conf.rss_conf;

		assert_true(start());
		assert_int_equal(card->conf.rxmode.mq_mode, RTE_ETH_MQ_RX_RSS);
		assert_int_equal(rss->rss_hf & needed, needed);
		assert_int_equal(!!(rss->rss_hf & RTE_ETH_RSS_IPV4), models[i] == E810);
		assert_memory_not_equal(card[0].key + 40, card[1].key + 40, CARD_KEY_SIZE - 40);
		assert_null(ports.each[0].warning);
		end(NULL);
	}
}

static void each_node_polls_its_own_port_and_transmits_on_both(UNUSED void **state)
{
	struct card *lan = plug_in(XL710), *wan = lan + 1;
	uint16_t queue;

	wan->node = plan.ports[1].node = 1;
	assert_true(tp_pools_create(&pools, &(struct tp_pool_needs){&config, &plan, 100}, &error));
	assert_true(start());
	assert_true(lan->receive_count == 2 && wan->receive_count == 1);
	assert_true(lan->transmit_count == 3 && wan->transmit_count == 3);
	assert_true(tp_port_queue_of(&ports.each[0], 3, &queue) && queue == 1);
	assert_true(tp_port_queue_of(&ports.each[1], 2, &queue) && queue == 0);
	assert_false(tp_port_queue_of(&ports.each[0], 2, &queue));
	assert_true(wan->receive[0].node == 1 && wan->transmit[2].node == 1);
	assert_ptr_not_equal(lan->receive[0].pool, wan->receive[0].pool);
	/* Its buffers can fill the pipeline, its receive queues and every transmit queue. */
	assert_true(lan->receive[0].pool->size >= 100 + (2 + 3 + 3) * TP_USUAL_DESCRIPTORS);
	/* Fast freeing would return one node's buffers to the other's pool. */
	assert_int_equal(lan->conf.txmode.offloads, 0);
}

static void ports_on_one_node_share_a_pool_and_free_fast(UNUSED void **state)
{
	struct card *card = plug_in(E810);

	assert_true(tp_pools_create(&pools, &(struct tp_pool_needs){&config, &plan, 100}, &error));
	assert_true(start());
	assert_ptr_equal(card[0].receive[0].pool, card[1].receive[1].pool);
	assert_int_equal(card->conf.txmode.offloads, RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE);
}

static void queues_go_elsewhere_when_their_node_has_no_memory(UNUSED void **state)
{
	struct card *card = plug_in(E810);

	card->node_lacks_memory = true;
	assert_true(start());
	assert_int_equal(card->receive[1].node, SOCKET_ID_ANY);
}

static void too_few_queues_are_told_and_named(UNUSED void **state)
{
	plug_in(XL710)[1].most_queues = 2;
	assert_false(start());
	assert_int_equal(tp_ports_most_queues(&ports), 2);
	assert_string_equal(error.text, "ports.wan: 3 express cores need a queue each; it has 2");
}

static void settings_reach_the_card(UNUSED void **state)
{
	struct card *card = plug_in(XXV710);

	card[1].flow_control.mode = RTE_ETH_FC_FULL; /* As another program left it. */
	settings[0].speed_mbps = 10000;
	settings[0].flow_control = TP_PAUSE_RECEIVE;
	settings[0].descriptors = 4096;
	settings[0].has_mac = true;
	settings[0].mac = (struct tp_mac){{2, 0, 0, 0, 0, 9}};
	assert_true(start());
	assert_int_equal(card->conf.link_speeds, RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_FIXED);
	assert_int_equal(card->flow_control.mode, RTE_ETH_FC_RX_PAUSE);
	assert_int_equal(card->flow_control.high_water, 900);
	assert_true(card->receive[1].length == 4096 && card->transmit[2].length == 4096);
	assert_memory_equal(&card->mac, &settings[0].mac, sizeof(card->mac));
	assert_int_equal(card[1].conf.link_speeds, RTE_ETH_LINK_SPEED_AUTONEG);
	assert_int_equal(card[1].flow_control.mode, RTE_ETH_FC_NONE);
	assert_int_equal(card[1].receive[0].length, TP_USUAL_DESCRIPTORS);
}

static void a_setting_that_cannot_be_honoured_is_named(UNUSED void **state)
{
	settings[1].fec = TP_FEC_RS;
	assert_refused(XXV710, "ports.wan.fec: net_i40e refused");
	settings[0].fec = TP_FEC_OFF;
	assert_refused(E810, "ports.lan.fec: net_ice refused");
	settings[0].flow_control = TP_PAUSE_BOTH;
	assert_refused(E810, "ports.lan.flow-control: net_ice refused");
	settings[0].speed_mbps = 100000;
	assert_refused(XL710, "ports.lan.speed: net_i40e cannot run this port at 100000 Mbit/s");
	settings[0].speed_mbps = 40000;
	assert_refused(E810, "ports.lan.speed: net_ice cannot");
	settings[0].descriptors = 8192;
	assert_refused(E810,
		       "ports.lan.descriptors: net_ice does not take 8192; the nearest is 4096");
}

static void a_missing_ddp_package_is_named(UNUSED void **state)
{
	struct card *card = plug_in(E810_IN_SAFE_MODE);

	assert_true(start());
	assert_int_equal(card->conf.rxmode.mq_mode, RTE_ETH_MQ_RX_NONE);
	assert_non_null(strstr(ports.each[0].warning, "safe mode"));
	end(NULL);

	assert_false(start());
	assert_non_null(strstr(error.text, "at 0000:3b:00.0 (a card must be bound to vfio-pci)"));
	tp_eal_hold_messages();
	assert_refused(E810_WITHOUT_DDP, "net_ice needs its DDP package");
	tp_eal_release_messages(false);
}

static void a_flap_between_two_looks_is_counted(UNUSED void **state)
{
	struct card *card = plug_in(XL710);

	assert_true(start());
	assert_int_equal(tp_link_look(&ports, 0).changes, 0);
	card_set_carrier(card, false);
	card_set_carrier(card, true);

	struct tp_link_state link = tp_link_look(&ports, 0);

	assert_true(link.is_up && link.speed_mbps == 40000);
	assert_int_equal(link.changes, 2);
	assert_int_equal(tp_link_look(&ports, 1).changes, 0);
}

static void a_cluster_sees_a_virtual_link_change_though_nobody_is_called(UNUSED void **state)
{
	struct card *card = plug_in(XL710);

	config.cluster.name = "edge";
	plan.ports[1].is_card = false;
	assert_true(start());
	assert_true(card[0].takes_everything && card[1].takes_everything);
	assert_true(tp_link_is_up(&ports, 1));
	card[0].has_carrier = card[1].has_carrier = false;
	assert_false(tp_link_is_up(&ports, 1));
	/* A card is not asked, as that can take long. Its interrupt will come. */
	assert_true(tp_link_is_up(&ports, 0));
}

static void disabling_lowers_the_link_and_leaves_the_queues(UNUSED void **state)
{
	struct card *card = plug_in(E810);

	settings[0].disabled = true;
	assert_true(start());
	assert_true(card->is_started && !card->is_link_enabled && card[1].is_link_enabled);
	assert_false(tp_link_look(&ports, 0).is_up);
	tp_link_set_disabled(&ports, 0, false);
	assert_true(tp_link_look(&ports, 0).is_up);
}

static void a_bridged_card_takes_every_frame_for_as_long_as_it_is_one(UNUSED void **state)
{
	struct card *card = plug_in(XL710);

	settings[1].is_mirror = true;
	assert_true(start());
	assert_true(!card->takes_everything && card->takes_multicast);
	assert_false(card->conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER);
	tp_port_set_bridged(&ports, 0, true);
	tp_port_set_bridged(&ports, 1, true);
	assert_true(card->takes_everything);
	tp_port_set_bridged(&ports, 0, false);
	tp_port_set_bridged(&ports, 1, false);
	assert_true(!card->takes_everything && card[1].takes_everything);
}

static void a_link_stays_down_while_either_reason_holds(UNUSED void **state)
{
	struct card *card = plug_in(E810);

	assert_true(start());
	tp_link_set_mirroring(&ports, 0, true);
	tp_link_set_disabled(&ports, 0, true);
	tp_link_set_disabled(&ports, 0, false);
	assert_false(card->is_link_enabled || tp_link_is_up(&ports, 0));
	tp_link_set_mirroring(&ports, 0, false);
	assert_true(card->is_link_enabled && tp_link_is_up(&ports, 0));
}

static void note_counter(void *counters, const char *name, uint64_t value)
{
	json_object_set_new(counters, name, json_integer((json_int_t)value));
}

static void the_cards_own_drops_are_listed(UNUSED void **state)
{
	struct card *card = plug_in(XL710);
	json_t *counters = json_object();
	json_t *expected = json_pack("{si si si}", "rx_dropped_packets", 7, "rx_crc_errors", 3,
				     "rx_xoff_packets", 0);

	assert_true(start());
	card->discards = 7;
	card->crc_errors = 3;
	tp_port_visit_counters(&ports, 0, note_counter, counters);
	assert_true(json_equal(counters, expected));
	assert_int_equal(tp_port_state(&ports, 0).missed, 7);
	assert_int_equal(tp_port_state(&ports, 0).errors, 3);
	json_decref(counters);
	json_decref(expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CARD_TEST(every_model_starts_on_its_vector_code_with_any_mtu),
		CARD_TEST(flows_are_spread_by_a_random_key_of_full_length),
		CARD_TEST(each_node_polls_its_own_port_and_transmits_on_both),
		CARD_TEST(ports_on_one_node_share_a_pool_and_free_fast),
		CARD_TEST(queues_go_elsewhere_when_their_node_has_no_memory),
		CARD_TEST(too_few_queues_are_told_and_named),
		CARD_TEST(settings_reach_the_card),
		CARD_TEST(a_setting_that_cannot_be_honoured_is_named),
		CARD_TEST(a_missing_ddp_package_is_named),
		CARD_TEST(a_flap_between_two_looks_is_counted),
		CARD_TEST(a_cluster_sees_a_virtual_link_change_though_nobody_is_called),
		CARD_TEST(disabling_lowers_the_link_and_leaves_the_queues),
		CARD_TEST(a_bridged_card_takes_every_frame_for_as_long_as_it_is_one),
		CARD_TEST(a_link_stays_down_while_either_reason_holds),
		CARD_TEST(the_cards_own_drops_are_listed),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
