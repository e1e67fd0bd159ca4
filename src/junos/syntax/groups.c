/* Its recursion is bounded by TP_SRX_MAX_DEPTH. */
#include "junos/syntax/groups.h"

#include <fnmatch.h>
#include <stdio.h>

// NOLINTBEGIN(misc-no-recursion)

enum {
	MOST_RANGE_PORTS = 128
};

/* One application of one group. */
struct legacy {
	struct tp_srx_file *file;
	const char *group;
	unsigned rank;
};

static bool is_directive(const struct tp_srx_node *node)
{
	return g_str_has_prefix(node->word, "apply-");
}

static bool is_pattern(const struct tp_srx_node *node)
{
	return node->word[0] == '<' && g_str_has_suffix(node->word, ">");
}

static bool matches(struct tp_srx_file *file, const struct tp_srx_node *pattern,
		    const struct tp_srx_node *node)
{
	g_autofree char *glob = g_strndup(pattern->word + 1, strlen(pattern->word) - 2);

	return tp_srx_spend(file, 1 + strlen(glob) * strlen(node->word) / 256, pattern->line) &&
	       !is_directive(node) && fnmatch(glob, node->word, 0) == 0;
}

static bool refuses(const struct legacy *legacy, const struct tp_srx_node *heir)
{
	return tp_srx_child(legacy->file, tp_srx_child(legacy->file, heir, "apply-groups-except"),
			    legacy->group);
}

static void hand_down(const struct legacy *legacy, const struct tp_srx_node *from,
		      struct tp_srx_node *to);

/* A path that leads only to patterns makes nothing. */
static void hand_down_literal(const struct legacy *legacy, const struct tp_srx_node *from,
			      struct tp_srx_node *parent)
{
	struct tp_srx_node *to = tp_srx_child(legacy->file, parent, from->word);
	bool is_new = !to;

	if (is_new) {
		to = tp_srx_grow(legacy->file, parent, from->word, from->line);
		if (legacy->file->is_spent)
			return;
		to->rank = legacy->rank;
		to->serial = from->serial;
		to->is_inactive = from->is_inactive;
	}
	hand_down(legacy, from, to);
	if (is_new && !to->first && !to->statements)
		tp_srx_cut(legacy->file, to, NULL);
}

static void hand_down(const struct legacy *legacy, const struct tp_srx_node *from,
		      struct tp_srx_node *to)
{
	if (!tp_srx_spend(legacy->file, 1, from->line) || refuses(legacy, to))
		return;
	for (GSList *link = from->statements; link; link = link->next)
		tp_srx_end_at(legacy->file, to, link->data);
	for (const struct tp_srx_node *child = from->first; child; child = child->next)
		if (!is_pattern(child))
			hand_down_literal(legacy, child, to);
	for (const struct tp_srx_node *child = from->first; child; child = child->next)
		for (struct tp_srx_node *heir = to->first;
		     is_pattern(child) && heir && !legacy->file->is_spent; heir = heir->next)
			if (matches(legacy->file, child, heir))
				hand_down(legacy, child, heir);
}

void tp_srx_copy(struct tp_srx_file *file, const struct tp_srx_node *from, struct tp_srx_node *to)
{
	hand_down(&(struct legacy){file, "", 0}, from, to);
}

/* A group's statements start at the top, wherever it is applied. `path` leads down to the heir. */
static void hand_down_at(const struct legacy *legacy, const struct tp_srx_node *from,
			 struct tp_srx_node *const *path, size_t length)
{
	if (length == 1) {
		hand_down(legacy, from, path[0]);
		return;
	}
	for (const struct tp_srx_node *child = from->first;
	     child && tp_srx_spend(legacy->file, 1, child->line); child = child->next)
		if (is_pattern(child) ? matches(legacy->file, child, path[1])
				      : tp_srx_is(child, path[1]->word))
			hand_down_at(legacy, child, path + 1, length - 1);
}

struct estate {
	struct tp_srx_file *file;
	const struct tp_srx_node *groups;
	unsigned rank;
	struct tp_srx_node *path[TP_SRX_MAX_DEPTH + 1];
};

static bool apply_group(struct estate *estate, const char *name, size_t length)
{
	const struct tp_srx_node *group = tp_srx_child(estate->file, estate->groups, name);

	if (group)
		hand_down_at(&(struct legacy){estate->file, name, ++estate->rank}, group,
			     estate->path, length);
	return group != NULL;
}

static void apply_listed(struct estate *estate, struct tp_srx_node *name, size_t length)
{
	bool is_found = apply_group(estate, name->word, length);

	/* One configuration serves both members of a pair. */
	if (tp_srx_is(name, "${node}"))
		is_found = apply_group(estate, "node0", length) +
				   apply_group(estate, "node1", length) >
			   0;
	name->is_covered = true;
	name->verdict = is_found ? (struct tp_srx_verdict){.fate = TP_SRX_TRANSLATED}
				 : (struct tp_srx_verdict){
					   TP_SRX_UNSAFE,
					   tp_srx_text(estate->file,
						       "the group \"%s\" is not in this file, so "
						       "whatever it holds is missing",
						       name->word)};
}

/* Inner groups win over outer ones, and earlier over later. */
static void apply_groups(struct estate *estate, struct tp_srx_node *node, size_t length)
{
	estate->path[length++] = node;
	for (struct tp_srx_node *child = node->first; child; child = child->next) {
		if (tp_srx_is(child, "apply-groups-except")) {
			child->is_covered = true;
			child->verdict.fate = TP_SRX_TRANSLATED;
		} else if (!is_directive(child)) {
			apply_groups(estate, child, length);
		}
	}

	const struct tp_srx_node *list = tp_srx_child(estate->file, node, "apply-groups");

	for (struct tp_srx_node *name = list ? list->first : NULL; name && !estate->file->is_spent;
	     name = name->next)
		apply_listed(estate, name, length);
}

/* Returns whether the node is left with nothing. */
static bool prune(struct tp_srx_file *file, struct tp_srx_node *node)
{
	bool stays = (node->first || node->is_emptied) && tp_srx_stands_alone(node);

	for (struct tp_srx_node *child = node->first, *next; child; child = next) {
		next = child->next;
		if (child->is_inactive || prune(file, child))
			tp_srx_cut(file, child, "it is inactive");
	}
	return !node->first && !node->statements && !stays;
}

// NOLINTEND(misc-no-recursion)

/* Takes a node out, and gives its own statements this verdict. */
static void dissolve(struct tp_srx_file *file, struct tp_srx_node *node,
		     struct tp_srx_verdict verdict)
{
	for (const struct tp_srx_node *each = node; each; each = tp_srx_walk(node, each))
		for (GSList *link = each->statements; link; link = link->next)
			tp_srx_judge(link->data, each->is_covered ? each->verdict : verdict);
	tp_srx_cut(file, node, NULL);
}

/* So that no translator takes one for a name. */
static void remove_directives(struct tp_srx_file *file)
{
	for (struct tp_srx_node *node = file->root; node; node = tp_srx_walk(file->root, node)) {
		for (struct tp_srx_node *child = node->first, *next; child; child = next) {
			next = child->next;
			if (tp_srx_among(child->word, "apply-groups apply-groups-except"))
				dissolve(file, child,
					 (struct tp_srx_verdict){.fate = TP_SRX_TRANSLATED});
			else if (tp_srx_among(child->word, "apply-flags apply-macro"))
				dissolve(file, child,
					 (struct tp_srx_verdict){
						 TP_SRX_IGNORED,
						 "it is for scripts, or the display"});
		}
	}
}

static void add_members(GPtrArray *names, struct tp_srx_file *file, struct tp_srx_node *span)
{
	const struct tp_srx_node *to = tp_srx_child(file, span, "to");
	const char *last = to && to->first ? to->first->word : "",
		   *slash = strrchr(span->word, '/');
	int stem = slash ? (int)(slash + 1 - span->word) : 0;
	guint64 low, high;

	if (!slash || strncmp(span->word, last, (size_t)stem) != 0 ||
	    !g_ascii_string_to_unsigned(slash + 1, 10, 0, MOST_RANGE_PORTS, &low, NULL) ||
	    !g_ascii_string_to_unsigned(last + stem, 10, low, MOST_RANGE_PORTS, &high, NULL)) {
		tp_srx_remark(file, TP_SRX_ERROR, span->line,
			      "a member-range must lie within one card");
		return;
	}
	for (; low <= high; low++)
		g_ptr_array_add(names, (char *)tp_srx_text(file, "%.*s%u", stem, span->word,
							   (unsigned)low));
}

static void spread_range(struct estate *estate, struct tp_srx_node *range,
			 struct tp_srx_node *interfaces)
{
	struct tp_srx_file *file = estate->file;
	struct tp_srx_node *lists[] = {tp_srx_child(file, range, "member"),
				       tp_srx_child(file, range, "member-range")};
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (struct tp_srx_node *member = lists[i] ? lists[i]->first : NULL; member;
		     member = member->next) {
			member->is_covered = strpbrk(member->word, "*[") != NULL;
			member->verdict = (struct tp_srx_verdict){
				TP_SRX_UNSAFE,
				"which interfaces a pattern means depends on the hardware"};
			if (i > 0)
				add_members(names, file, member);
			else if (!member->is_covered)
				g_ptr_array_add(names, (char *)member->word);
		}
		if (lists[i])
			dissolve(file, lists[i],
				 (struct tp_srx_verdict){.fate = TP_SRX_TRANSLATED});
	}
	for (guint i = 0; i < names->len && !file->is_spent; i++)
		hand_down(&(struct legacy){file, "", ++estate->rank}, range,
			  tp_srx_grow(file, interfaces, names->pdata[i], range->line));
}

void tp_srx_inherit(struct tp_srx_file *file)
{
	static const char unused[] = "nothing inherits it";

	prune(file, file->root);

	struct tp_srx_node *groups = tp_srx_child(file, file->root, "groups");
	struct tp_srx_node *interfaces = tp_srx_child(file, file->root, "interfaces");
	struct tp_srx_node *ranges = tp_srx_child(file, interfaces, "interface-range");
	struct estate estate = {.file = file, .groups = groups};

	if (ranges)
		tp_srx_cut(file, ranges, unused);
	for (struct tp_srx_node *range = ranges ? ranges->first : NULL; range; range = range->next)
		spread_range(&estate, range, interfaces);
	/* Its statements keep this reason only if no heir gives them a better one. */
	if (groups)
		tp_srx_cut(file, groups, unused);
	/* A group's pattern also matches what a later group has made. */
	for (unsigned round = 0; round < (groups ? 2 : 1); round++)
		apply_groups(&estate, file->root, 0);
	remove_directives(file);
}
