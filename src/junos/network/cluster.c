/* A chassis cluster becomes a pair. ports.c has given its members their devices. */
#include "junos/network/network.h"

/* Group 0 is the routing engine's, so the traffic follows the next. */
static struct tp_srx_node *leading_group(struct tp_srx_file *file,
					 const struct tp_srx_node *cluster)
{
	const struct tp_srx_node *groups = tp_srx_take(file, cluster, "redundancy-group");
	struct tp_srx_node *leader = NULL;

	TP_SRX_EACH (group, groups)
		if (!leader || tp_srx_is(leader, "0"))
			leader = group;
	TP_SRX_EACH (group, groups)
		if (group != leader)
			(tp_srx_is(group, "0") ? tp_srx_ignore : tp_srx_lack)(
				group, "a pair fails over as a whole");
	return leader;
}

static void add_member(struct tp_srx_file *file, json_t *pair, const struct tp_srx_node *group,
		       int index)
{
	json_t *member =
		tp_srx_map(tp_srx_map(pair, "members"), tp_srx_text(file, "node%d", index));
	unsigned priority = tp_srx_number(file, group, tp_srx_text(file, "node %d priority", index),
					  UINT8_MAX, 100);

	json_object_update_new(member, json_pack("{si si s[oo]}", "id", index + 1, "priority",
						 (int)priority, "addresses",
						 json_sprintf("169.254.1.%d", index + 1),
						 json_sprintf("169.254.2.%d", index + 1)));
}

void tp_srx_translate_cluster(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *cluster = tp_srx_take(file, file->root, "chassis cluster");

	if (!cluster)
		return;

	const struct tp_srx_node *group = leading_group(file, cluster);
	const struct tp_srx_node *preempt = tp_srx_take(file, group, "preempt");
	json_t *pair = tp_srx_trace(system->import, tp_srx_map(system->config, "cluster"),
				    (struct tp_srx_node *)cluster, TP_SRX_FAIL);

	json_object_update_new(
		pair, json_pack("{ss s{ss}}", "name", "srx", "key", "file", "cluster.key"));
	add_member(file, pair, group, 0);
	add_member(file, pair, group, 1);
	if (preempt)
		json_object_update_new(
			pair,
			json_pack("{sb si}", "preempt", true, "preempt-delay",
				  (int)MIN(tp_srx_number(file, preempt, "delay", UINT16_MAX, 10),
					   3600)));
	tp_srx_accept(tp_srx_peek(file, group, "interface-monitor"));
	tp_srx_lack(tp_srx_peek(file, group, "ip-monitoring"),
		    "name the next hops under cluster/watch");
	tp_srx_remark(file, TP_SRX_NOTES, cluster->line,
		      "the pair needs cluster.key in the state folder, and its members' addresses "
		      "(169.254.1.x and 169.254.2.x) on two links between the hosts; any port that "
		      "fails makes it fail over");
}
