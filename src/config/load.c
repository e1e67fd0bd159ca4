/* The order of loading: the shape of the whole document, then each part of the model. */
#include "config/load.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/check.h"
#include "config/grants.h"
#include "config/loader.h"
#include "config/problems.h"
#include "config/tenants.h"

#include <stdlib.h>
#include <string.h>

#define MEMBERS "cluster.members."

enum extent {
	EVERYTHING,
	WHAT_A_MEMBER_CHANGES, /* Enough to find the problems that only its view has. */
};

static bool has_xdp_key(const json_t *ports)
{
	const char *name;
	json_t *port;

	json_object_foreach ((json_t *)ports, name, port)
		if (json_object_get(port, "xdp") != NULL)
			return true;
	return false;
}

static void load_network(struct tp_loader *loader, const struct tp_node *root)
{
	tp_load_network(loader, root);
	tp_load_tunnels(loader, root);
	tp_load_routing(loader, root);
	tp_check_mirrors(loader, root);
	tp_load_taps(loader, root);
}

static void load_tenant(struct tp_loader *loader, const struct tp_node *root)
{
	load_network(loader, root);
	tp_load_addresses(loader, root);
	tp_load_services(loader, root);
	tp_load_schedules(loader, root);
	tp_load_policies(loader, root);
	tp_load_nat(loader, root);
}

/* Policies have no bearing on `xdp`. */
static void load_tenant_for_xdp(struct tp_loader *loader, const struct tp_node *root)
{
	load_network(loader, root);
	tp_load_addresses(loader, root);
	tp_load_services(loader, root);
	tp_load_nat(loader, root);
}

static void load_parts(struct tp_loader *loader, const struct tp_node *root, enum extent extent)
{
	tp_load_settings(loader, root);
	tp_load_ports(loader, root);
	tp_make_room(loader, root);
	loader->grants = tp_grants_read(loader, root);
	load_network(loader, root);
	tp_load_cluster(loader, root);
	if (extent != EVERYTHING && !has_xdp_key(json_object_get(root->value, "ports")) &&
	    !has_xdp_key(loader->member_ports->value))
		return;
	tp_load_feeds(loader, root);
	tp_load_countries(loader, root);
	tp_load_addresses(loader, root);
	tp_load_gateways(loader, root);
	tp_load_services(loader, root);
	if (extent == EVERYTHING) {
		tp_load_ips(loader, root);
		tp_load_users(loader, root);
		tp_load_schedules(loader, root);
		tp_load_policies(loader, root);
	}
	tp_load_nat(loader, root);
	tp_load_tenants(loader, root, extent == EVERYTHING ? load_tenant : load_tenant_for_xdp);
	tp_load_xdp(loader, root);
}

static struct tp_loader start_loading(void)
{
	struct tp_config *config = tp_allocate(1, sizeof(*config));

	config->storage = tp_storage_create();
	return (struct tp_loader){
		.config = config, .storage = config->storage, .range_limit = TP_MAX_RANGES};
}

/* `name` is that of the member whose view this is, or NULL. */
static struct tp_config *build_model(const struct tp_node *root, const char *name,
				     enum extent extent)
{
	struct tp_node cluster = tp_node_get(root, "cluster");
	struct tp_node members = tp_node_get(&cluster, "members");
	struct tp_node member = tp_node_named(&members, NULL);

	for (struct tp_node each = {0}; name != NULL && tp_node_next(&members, &each);)
		if (strcmp(each.key, name) == 0)
			member = each;
	if (name != NULL && member.value == NULL)
		tp_complain(&members, "there is no member \"%s\"", name);

	struct tp_node member_ports = tp_node_get(&member, "ports");
	struct tp_loader loader = start_loading();
	struct tp_config *config = loader.config;

	loader.members = &members;
	loader.member = &member;
	loader.member_ports = &member_ports;
	loader.links = json_object();
	loader.tags = json_object();
	load_parts(&loader, root, extent);
	tp_loader_clear(&loader);
	tp_grants_free(loader.grants);
	json_decref(loader.links);
	json_decref(loader.tags);
	if (member.value != NULL)
		config->cluster.self = &config->cluster.members[member.index];
	for (size_t i = 0; i < config->port_count; i++)
		config->ports[i].device = config->ports[i].device ?: "";
	return config;
}

/* A problem that is found outside the member's keys is still the member's doing. */
static bool check_view(json_t *document, const char *name, struct tp_problems *problems)
{
	struct tp_problems found = {0};
	struct tp_report report = tp_report_open(&found);
	struct tp_node root = tp_node_root(document, &report);

	tp_config_free(build_model(&root, name, WHAT_A_MEMBER_CHANGES));

	bool is_valid = tp_report_close(&report);
	for (size_t i = 0; i < found.count; i++) {
		const char *place = found.items[i].place, *message = found.items[i].message;

		if (*place == '\0' || strncmp(place, MEMBERS, strlen(MEMBERS)) == 0)
			tp_problems_add(problems, tp_format("%s", place), tp_format("%s", message));
		else
			tp_problems_add(
				problems, tp_format(MEMBERS "%s", name),
				tp_format("with this member's keys, %s: %s", place, message));
	}
	tp_problems_clear(&found);
	return is_valid;
}

static bool check_other_views(json_t *document, const struct tp_cluster_config *cluster,
			      struct tp_problems *problems)
{
	bool are_valid = true;

	for (size_t i = 0; i < cluster->member_count; i++)
		if (&cluster->members[i] != cluster->self)
			are_valid &= check_view(document, cluster->members[i].name, problems);
	return are_valid;
}

struct tp_config *tp_config_for_member(json_t *document, const char *member,
				       struct tp_problems *problems)
{
	struct tp_report report = tp_report_open(problems);
	struct tp_node root = tp_node_root(document != NULL ? document : json_null(), &report);

	tp_check_shape(&root);

	struct tp_config *config = build_model(&root, member, EVERYTHING);
	if (tp_report_close(&report) && check_other_views(document, &config->cluster, problems))
		return config;
	tp_config_free(config);
	return NULL;
}

struct tp_config *tp_config_from_json(json_t *document, struct tp_problems *problems)
{
	return tp_config_for_member(document, NULL, problems);
}

struct tp_config *tp_config_membership(json_t *document, struct tp_problems *problems)
{
	struct tp_report report = tp_report_open(problems);
	struct tp_node root = tp_node_root(document, &report);
	struct tp_node cluster = tp_node_get(&root, "cluster");
	struct tp_loader loader = start_loading();

	if (cluster.value != NULL)
		tp_check_shape(&cluster);
	tp_load_membership(&loader, &cluster);
	if (tp_report_close(&report))
		return loader.config;
	tp_config_free(loader.config);
	return NULL;
}

void tp_config_free(struct tp_config *config)
{
	if (config == NULL)
		return;
	tp_unload_schedules(config);
	tp_storage_destroy(config->storage);
	free(config);
}
