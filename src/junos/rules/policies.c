/* Security policies, in the order in which the SRX asks them. A permit never matches more than its
 * original, and a deny never less. */
#include "junos/network/network.h"
#include "junos/rules/objects.h"
#include "junos/rules/rules.h"

/* The SRX asks all of one stage before any of the next. */
enum stage {
	BETWEEN_ZONES,
	WITH_ANY_ZONE,
	GLOBAL,
	UNIFIED, /* Those with a dynamic-application have their own three stages. */
	STAGES = 2 * UNIFIED,
};

struct context {
	struct tp_srx_node *policies;
	struct tp_srx_node *from, *to; /* NULL for the global ones. */
};

struct policy {
	struct tp_srx_system *system;
	struct tp_srx_file *file;
	const struct context *context;
	struct tp_srx_node *node, *match;
	json_t *rule;
	bool permits;
	const char *lack; /* The first condition that is not carried over. */
	bool is_void; /* It is left with nothing to match. */
};

static void lose(struct policy *policy, const char *lack, bool is_whole_condition)
{
	policy->lack = policy->lack ?: lack;
	policy->is_void |= policy->permits && is_whole_condition;
}

static void set_list(struct policy *policy, const char *key, struct tp_srx_union *all,
		     bool is_exception)
{
	bool is_narrow = policy->permits != is_exception;
	json_t *list = is_narrow || !all->lack ? all->names : all->bound;

	if (all->lack)
		lose(policy, all->lack, json_array_size(list) == 0);
	if (json_array_size(list) > 0 && (is_exception || !tp_srx_has(list, "any")))
		json_object_set(policy->rule, key, list);
	tp_srx_union_clear(all);
}

static const struct tp_srx_node *needed(const struct policy *policy, const char *key)
{
	const struct tp_srx_node *list = tp_srx_take(policy->file, policy->match, key);

	if (!list || !list->first)
		tp_srx_remark(policy->file, TP_SRX_ERROR, policy->node->line,
			      "the policy \"%s\" has no \"match %s\", which the SRX requires",
			      policy->node->word, key);
	return list;
}

static void set_addresses(struct policy *policy, const char *side,
			  const struct tp_srx_node *zone_name)
{
	struct tp_srx_file *file = policy->file;
	const struct tp_srx_zone *zone =
		zone_name ? g_hash_table_lookup(policy->system->zones, zone_name->word) : NULL;
	g_autofree char *list = g_strconcat(side, "-address", NULL),
			*negation = g_strconcat(list, "-excluded", NULL),
			*except = g_strconcat(side, "-except", NULL);
	bool is_excluded = tp_srx_take(file, policy->match, negation) != NULL;
	struct tp_srx_union all = tp_srx_union_start();

	TP_SRX_EACH (name, needed(policy, list))
		tp_srx_union_add(&all, tp_srx_address(policy->system, zone, name));
	set_list(policy, is_excluded ? except : side, &all, is_excluded);
}

static bool is_to_self(const struct policy *policy)
{
	return tp_srx_is(policy->context->to, "junos-host");
}

static void set_services(struct policy *policy)
{
	struct tp_srx_node *dynamic =
		tp_srx_peek(policy->file, policy->match, "dynamic-application");
	struct tp_srx_union all = tp_srx_union_start();

	TP_SRX_EACH (name, dynamic ? tp_srx_take(policy->file, policy->match, "application")
				   : needed(policy, "application"))
		tp_srx_union_add(&all, tp_srx_application(policy->system, name));
	if (dynamic && !tp_srx_peek(policy->file, policy->match, "application"))
		lose(policy, "it goes by the default ports of applications", true);
	if (policy->permits && !is_to_self(policy) && tp_srx_has(all.names, "any"))
		json_object_set_new(policy->rule, "service",
				    json_pack("[s]", tp_srx_any_application(policy->system)));
	set_list(policy, "service", &all, false);
}

static void set_zones(struct policy *policy, const char *key, struct tp_srx_node *own,
		      const char *path)
{
	json_auto_t *zones = json_array();
	const struct tp_srx_node *list =
		own ? NULL : tp_srx_take(policy->file, policy->match, path);

	for (struct tp_srx_node *name = own ?: tp_srx_first(list); name;
	     name = own ? NULL : tp_srx_mark(name->next)) {
		bool is_special = tp_srx_among(name->word, "any junos-host");
		const struct tp_srx_zone *zone =
			is_special ? NULL : tp_srx_zone(policy->system, name);

		if (zone && tp_srx_spend(policy->file, json_array_size(zone->parts), name->line))
			json_array_extend(zones, zone->parts);
		else if (is_special)
			tp_srx_append(zones, tp_srx_is(name, "any") ? "any" : "self");
	}
	if (json_array_size(zones) > 0 && !tp_srx_has(zones, "any"))
		json_object_set(policy->rule, key, zones);
}

static void set_schedule(struct policy *policy)
{
	const struct tp_srx_node *name = tp_srx_value(policy->file, policy->node, "scheduler-name");
	const struct tp_srx_object *scheduler =
		name ? tp_srx_scheduler(policy->system, name) : NULL;

	if (!scheduler)
		return;
	if (scheduler->lack) {
		lose(policy, scheduler->lack, true);
		return;
	}
	tp_srx_put(policy->rule, "schedule", scheduler->name);
	if (!tp_srx_peek(policy->file, policy->system->security, "policies policy-rematch"))
		json_object_set_new(policy->rule, "let-finish", json_true());
}

static void set_other_conditions(struct policy *policy)
{
	static const char *const lists[] = {"source-identity", "dynamic-application",
					    "url-category"};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		struct tp_srx_node *list = tp_srx_peek(policy->file, policy->match, lists[i]);

		if (tp_srx_child(policy->file, list, "any") ||
		    tp_srx_child(policy->file, list, "none"))
			tp_srx_accept(list);
	}

	const struct tp_srx_node *unread = tp_srx_unread(policy->match);

	if (unread)
		lose(policy,
		     tp_srx_text(policy->file, "it matches on %s",
				 tp_srx_path_text(policy->file, policy->match, unread)),
		     true);
}

static void set_relaxed(const struct policy *policy, const struct tp_srx_node *permit)
{
	static const char *const checks[] = {"syn", "sequence"};
	struct tp_srx_file *file = policy->file;
	const struct tp_srx_node *waived = tp_srx_peek(file, policy->system->security,
						       "flow tcp-session"),
				 *required = tp_srx_take(file, permit, "tcp-options");

	for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
		g_autofree char *waiver = g_strdup_printf("no-%s-check", checks[i]),
				*demand = g_strdup_printf("%s-check-required", checks[i]);

		if (!tp_srx_take(file, required, demand) && tp_srx_peek(file, waived, waiver) &&
		    !is_to_self(policy))
			tp_srx_append(tp_srx_list(policy->rule, "relax"), checks[i]);
	}
	tp_srx_lack(tp_srx_peek(file, required, "initial-tcp-mss"),
		    "the MSS is set for the whole firewall");
	tp_srx_lack(tp_srx_peek(file, required, "reverse-tcp-mss"),
		    "the MSS is set for the whole firewall");
}

/* A permit that depends on something further, such as a tunnel or a scan, becomes a deny. Left out,
 * its traffic could meet a later permit that asks for less. */
static const char *read_action(struct policy *policy)
{
	struct tp_srx_file *file = policy->file;
	struct tp_srx_node *action =
		tp_srx_choice(tp_srx_take(file, policy->node, "then"), "permit deny reject");

	if (!action) {
		tp_srx_remark(file, TP_SRX_ERROR, policy->node->line,
			      "the policy \"%s\" has no action", policy->node->word);
		return "deny";
	}
	if (!tp_srx_is(action, "permit")) {
		tp_srx_lack(action->first, "a rejection is a reset or an ICMP error");
		return action->word;
	}
	tp_srx_accept(tp_srx_peek(file, action, "services-offload"));
	tp_srx_ignore_each(action, "advanced-connection-tracking", "Turnpike has its own logs");
	tp_srx_lack(tp_srx_peek(file, action, "application-services application-traffic-control"),
		    "give the policy a \"bandwidth\"");
	set_relaxed(policy, action);

	const struct tp_srx_node *unread = tp_srx_unread(action);

	policy->permits = !unread;
	if (!unread)
		return "permit";
	json_object_del(policy->rule, "relax");
	tp_srx_refuse(policy->node,
		      tp_srx_text(file, "\"%s\" denies what it permitted only with %s",
				  policy->node->word, tp_srx_path_text(file, action, unread)));
	return "deny";
}

static void set_log(const struct policy *policy)
{
	const struct tp_srx_node *log = tp_srx_take(policy->file, policy->node, "then log");
	bool opens = tp_srx_take(policy->file, log, "session-init"),
	     closes = tp_srx_take(policy->file, log, "session-close");

	if (opens || (closes && !policy->permits))
		tp_srx_append(tp_srx_list(policy->rule, "log"), policy->permits ? "open" : "deny");
	if (closes && policy->permits)
		tp_srx_append(tp_srx_list(policy->rule, "log"), "close");
	tp_srx_ignore_each(log, "session-update", "a session is logged when it opens and closes");
	tp_srx_accept(tp_srx_peek(policy->file, policy->node, "then count"));
}

static void translate(struct tp_srx_system *system, const struct context *context,
		      struct tp_srx_node *node, bool has_namesake)
{
	struct tp_srx_file *file = system->file;
	json_auto_t *rule = json_pack("{sn}", "name");
	struct policy policy = {.system = system,
				.file = file,
				.context = context,
				.node = node,
				.match = tp_srx_take(file, node, "match"),
				.rule = rule};

	tp_srx_describe(file, rule, node);
	set_zones(&policy, "from", context->from, "from-zone");
	set_zones(&policy, "to", context->to, "to-zone");

	const char *action = read_action(&policy);
	const char *prefix =
		context->from ? tp_srx_text(file, "%s-%s", context->from->word, context->to->word)
			      : "global";

	set_addresses(&policy, "source", context->from);
	set_addresses(&policy, "destination", context->to);
	set_services(&policy);
	set_schedule(&policy);
	set_other_conditions(&policy);
	tp_srx_put(rule, "action", action);
	set_log(&policy);
	if (policy.lack)
		tp_srx_refuse(node, tp_srx_text(file, "\"%s\" %s: %s", node->word,
						policy.is_void   ? "is left out"
						: policy.permits ? "permits less"
								 : "denies more",
						policy.lack));
	if (policy.is_void)
		return;
	tp_srx_put(rule, "name",
		   tp_srx_name(system, "policy",
			       has_namesake ? tp_srx_text(file, "%s-%s", prefix, node->word)
					    : node->word,
			       node));
	json_array_append(tp_srx_list(system->config, "policies"),
			  tp_srx_trace(system->import, rule, node,
				       policy.permits ? TP_SRX_LEAVE_OUT : TP_SRX_FAIL));
}

static GArray *gather_contexts(struct tp_srx_file *file, const struct tp_srx_node *policies)
{
	GArray *contexts = g_array_new(false, false, sizeof(struct context));
	struct context global = {.policies = tp_srx_take(file, policies, "global policy")};

	TP_SRX_EACH (from, tp_srx_take(file, policies, "from-zone")) {
		TP_SRX_EACH (to, tp_srx_take(file, from, "to-zone")) {
			struct context context = {tp_srx_take(file, to, "policy"), from, to};

			if (tp_srx_is(from, "junos-host"))
				tp_srx_refuse(to, "what the host itself sends meets no policy");
			else
				g_array_append_val(contexts, context);
		}
	}
	return g_array_append_val(contexts, global);
}

static enum stage stage_of(struct tp_srx_file *file, const struct context *context,
			   const struct tp_srx_node *node)
{
	const struct tp_srx_node *dynamic = tp_srx_peek(file, node, "match dynamic-application");
	enum stage stage = tp_srx_is(context->from, "any") || tp_srx_is(context->to, "any")
				   ? WITH_ANY_ZONE
				   : BETWEEN_ZONES;

	return (context->from ? stage : GLOBAL) +
	       (dynamic && !tp_srx_child(file, dynamic, "none") ? UNIFIED : 0);
}

void tp_srx_translate_policies(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *policies = tp_srx_take(file, system->security, "policies");
	g_autoptr(GArray) gathered = gather_contexts(file, policies);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal),
			      shared = g_hash_table_new(g_str_hash, g_str_equal);
	const struct context *contexts = &g_array_index(gathered, struct context, 0),
			     *end = contexts + gathered->len;

	for (const struct context *context = contexts; context < end; context++)
		TP_SRX_EACH (node, context->policies)
			if (!g_hash_table_add(names, (char *)node->word))
				g_hash_table_add(shared, (char *)node->word);
	for (enum stage stage = 0; stage < STAGES; stage++)
		for (const struct context *context = contexts; context < end; context++)
			TP_SRX_EACH (node, context->policies)
				if (stage_of(file, context, node) == stage && !file->is_spent)
					translate(system, context, node,
						  g_hash_table_contains(shared, node->word));
	if (tp_srx_is(tp_srx_choice(tp_srx_take(file, policies, "default-policy"),
				    "permit-all deny-all"),
		      "permit-all"))
		json_object_set_new(system->config, "default-policy",
				    json_pack("{ss}", "action", "permit"));
	tp_srx_accept(tp_srx_peek(file, policies, "policy-rematch"));
	tp_srx_ignore_each(policies, "pre-id-default-policy policy-stats unified-policy",
			   "Turnpike has its own logs and tuning");
}
