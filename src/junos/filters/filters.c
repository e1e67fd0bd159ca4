/* A stateless filter becomes denies ahead of the policies: of the sessions whose first packet it
 * discards, and of those whose replies it does. What it accepts still needs a policy. */
#include "junos/filters/deny.h"
#include "junos/filters/sieve.h"
#include "junos/filters/term.h"
#include "junos/rules/rules.h"

enum {
	MOST_DENIES = 256 /* For one term. */
};

static const char *const family_words[TP_FAMILIES] = {"inet", "inet6"};

static json_t *rule_for(const struct tp_srx_sieve *sieve, const char *action)
{
	const char *zone = sieve->unit->part;

	if (tp_srx_is_loopback(sieve->unit))
		return json_pack("{sn s[s] ss}", "name", "to", "self", "action", action);
	if (sieve->is_input && !sieve->of_replies)
		return json_pack("{sn s[s] s[ss] ss}", "name", "from", zone, "to", "any", "self",
				 "action", action);
	return json_pack("{sn s[s] ss}", "name",
			 sieve->is_input == sieve->of_replies ? "to" : "from", zone, "action",
			 sieve->of_replies ? "deny" : action);
}

static void discard(struct tp_srx_sieve *sieve, GPtrArray *matched, struct tp_srx_node *origin,
		    const char *wanted, const char *action)
{
	g_autoptr(GPtrArray) askers = tp_srx_boxes();
	json_auto_t *rule = rule_for(sieve, action);

	for (guint i = 0; i < sieve->accepted->len && matched->len <= MOST_DENIES &&
			  tp_srx_spend(sieve->file, (size_t)16 * matched->len, origin->line);
	     i++)
		tp_srx_boxes_subtract(&matched, sieve->accepted->pdata[i]);
	if (matched->len > MOST_DENIES)
		tp_srx_refuse(origin, "it denies more: what earlier terms accept would take more "
				      "than 256 policies");
	for (guint i = 0; sieve->of_replies && i < matched->len; i++)
		tp_srx_boxes_add_askers(askers, matched->pdata[i]);

	const GPtrArray *denied = sieve->of_replies ? askers : matched;

	for (guint i = 0; i < denied->len && tp_srx_spend(sieve->file, 64, origin->line); i++)
		tp_srx_add_deny(sieve->system, rule,
				sieve->of_replies ? tp_srx_text(sieve->file, "%s-replies", wanted)
						  : wanted,
				denied->pdata[i], sieve->family, origin);
	g_ptr_array_unref(matched);
}

static const char *read_action(struct tp_srx_file *file, const struct tp_srx_node *term)
{
	struct tp_srx_node *then = tp_srx_take(file, term, "then"),
			   *action = tp_srx_choice(then, "accept discard reject next");

	tp_srx_accept(action);
	tp_srx_ignore_each(then, "count log syslog sample", "policies count their sessions");
	tp_srx_lack(tp_srx_peek(file, then, "policer"),
		    "policers are not translated; give policies a \"bandwidth\"");
	tp_srx_lack(tp_srx_peek(file, then, "forwarding-class"),
		    "classes of service are not translated");
	tp_srx_lack(tp_srx_peek(file, then, "loss-priority"),
		    "classes of service are not translated");
	tp_srx_refuse(tp_srx_peek(file, then, "routing-instance"),
		      "traffic follows the ordinary routes; give its policy a \"next-hop\"");
	return action ? action->word : "accept";
}

static void pass_term(struct tp_srx_sieve *sieve, struct tp_srx_node *term)
{
	struct tp_srx_file *file = sieve->file;
	const struct tp_srx_node *from = tp_srx_take(file, term, "from");
	const char *action = read_action(file, term), *filter = term->parent->parent->word;
	g_autoptr(GPtrArray) matched =
		tp_srx_term_boxes(sieve->system, from, sieve->family, sieve->of_replies);
	const struct tp_srx_node *unread = tp_srx_unread(from);
	bool accepts = strcmp(action, "accept") == 0;
	const char *lack =
		unread ? tp_srx_text(file, "it matches on %s", tp_srx_path_text(file, from, unread))
		       : NULL;

	if (strcmp(action, "next") == 0) {
		tp_srx_ignore(term, "the term decides nothing");
		return;
	}
	if (tp_srx_widen_for_nat(sieve, matched))
		lack = "it matches on addresses that NAT changes, and policies see the inner ones";
	if (tp_srx_follow_forwardings(sieve, matched, accepts))
		tp_srx_refuse(term,
			      tp_srx_text(file,
					  "the term \"%s\" of \"%s\" lets less by: NAT changes its "
					  "ports, and policies see the inner ones",
					  term->word, filter));
	if (lack)
		tp_srx_refuse(term,
			      tp_srx_text(file, "the term \"%s\" of \"%s\" %s: %s", term->word,
					  filter, accepts ? "is left out" : "denies more", lack));
	if (!accepts)
		discard(sieve, g_steal_pointer(&matched), term,
			tp_srx_text(file, "%s-%s", filter, term->word),
			strcmp(action, "reject") == 0 ? action : "deny");
	else if (!lack)
		g_ptr_array_extend_and_steal(sieve->accepted, g_steal_pointer(&matched));
}

static struct tp_srx_node *filter_named(const struct tp_srx_sieve *sieve,
					const struct tp_srx_node *name)
{
	struct tp_srx_file *file = sieve->file;
	const struct tp_srx_node *firewall = tp_srx_peek(file, sieve->system->top, "firewall");
	struct tp_srx_node *filter = tp_srx_child(
		file,
		tp_srx_peek(file, firewall,
			    tp_srx_text(file, "family %s filter", family_words[sieve->family])),
		name->word);

	if (!filter && sieve->family == TP_IPV4)
		filter = tp_srx_child(file, tp_srx_peek(file, firewall, "filter"), name->word);
	if (!filter)
		tp_srx_undefined(file, "filter", name);
	tp_srx_ignore_each(filter, "interface-specific", "policies count their sessions");
	return tp_srx_mark(filter);
}

/* A term can stand for the terms of another filter, but those cannot do so again. */
static void pass_terms(struct tp_srx_sieve *sieve, const struct tp_srx_node *filter)
{
	struct tp_srx_file *file = sieve->file;

	TP_SRX_EACH (term, tp_srx_take(file, filter, "term")) {
		const struct tp_srx_node *name = tp_srx_value(file, term, "filter");

		if (!tp_srx_spend(file, 64, term->line))
			return;
		if (!name) {
			pass_term(sieve, term);
			continue;
		}
		TP_SRX_EACH (inner, tp_srx_take(file, filter_named(sieve, name), "term"))
			if (tp_srx_peek(file, inner, "filter"))
				tp_srx_remark(file, TP_SRX_ERROR, inner->line,
					      "filters nest only one level deep");
			else if (tp_srx_spend(file, 64, inner->line))
				pass_term(sieve, inner);
	}
}

static void pass_filters(struct tp_srx_sieve sieve, const struct tp_srx_node *names)
{
	const struct tp_srx_node *only =
		g_str_has_suffix(names->word, "-list") ? NULL : tp_srx_value(sieve.file, names, "");
	g_autoptr(GPtrArray) accepted = tp_srx_boxes();
	struct tp_srx_node *filter = NULL;

	sieve.accepted = accepted;
	TP_SRX_EACH (name, names) {
		if (only && name != only)
			continue;
		filter = filter_named(&sieve, name);
		pass_terms(&sieve, filter);
	}
	if (filter) {
		GPtrArray *rest = tp_srx_boxes();

		tp_srx_boxes_add(rest, tp_srx_box_whole(sieve.family));
		discard(&sieve, rest, filter, tp_srx_text(sieve.file, "%s-rest", filter->word),
			"deny");
	}
}

static void translate_unit(struct tp_srx_system *system, const struct tp_srx_unit *unit,
			   enum tp_family family, bool is_repeat)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *applied = tp_srx_take(
		file, unit->node, tp_srx_text(file, "family %s filter", family_words[family]));

	TP_SRX_EACH (direction, applied) {
		struct tp_srx_sieve sieve = {system,
					     file,
					     unit,
					     family,
					     tp_srx_among(direction->word, "input input-list"),
					     false,
					     NULL};

		if (!sieve.is_input && (tp_srx_is_loopback(unit) ||
					!tp_srx_among(direction->word, "output output-list"))) {
			tp_srx_refuse(direction, "only what enters or leaves by an interface, or "
						 "goes to the firewall, is filtered");
		} else if (is_repeat) {
			tp_srx_accept(direction);
		} else {
			pass_filters(sieve, direction);
			sieve.of_replies = true;
			if (!tp_srx_is_loopback(unit))
				pass_filters(sieve, direction);
		}
	}
}

static void ignore_unused(const struct tp_srx_node *filters)
{
	for (struct tp_srx_node *filter = filters ? filters->first : NULL; filter;
	     filter = filter->next)
		if (filter->verdict.fate == TP_SRX_UNSEEN)
			tp_srx_ignore(filter, "no interface that was carried over applies it");
}

void tp_srx_translate_filters(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < system->units->len; i++) {
		const struct tp_srx_unit *unit = system->units->pdata[i];

		if (!unit->interface && !tp_srx_is_loopback(unit))
			continue;

		/* The units of one part have the same filters. */
		bool is_repeat =
			!tp_srx_is_loopback(unit) && !g_hash_table_add(done, (char *)unit->part);

		for (enum tp_family family = 0; family < TP_FAMILIES; family++)
			translate_unit(system, unit, family, is_repeat);
	}
	ignore_unused(tp_srx_peek(file, system->top, "firewall filter"));
	ignore_unused(tp_srx_peek(file, system->top, "firewall family inet filter"));
	ignore_unused(tp_srx_peek(file, system->top, "firewall family inet6 filter"));
	tp_srx_lack(tp_srx_peek(file, system->top, "firewall policer"),
		    "policers are not translated; give policies a \"bandwidth\"");
}
