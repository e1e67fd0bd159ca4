/* How translators read the tree. Reading a node accounts for it, so whatever is left unread at the
 * end is reported by itself. Every function takes NULL for a node that is not there. */
#pragma once

#include "junos/syntax/tree.h"

/* `path` has spaces between its words. Only the first of these leaves the node unread. */
struct tp_srx_node *tp_srx_peek(const struct tp_srx_file *file, const struct tp_srx_node *node,
				const char *path);
struct tp_srx_node *tp_srx_take(const struct tp_srx_file *file, const struct tp_srx_node *node,
				const char *path);
/* Returns the node. */
struct tp_srx_node *tp_srx_mark(struct tp_srx_node *node);

/* The one value that counts there. Others are ignored as overridden. */
struct tp_srx_node *tp_srx_value(const struct tp_srx_file *file, const struct tp_srx_node *node,
				 const char *path);
/* Its word, or NULL. */
const char *tp_srx_word(const struct tp_srx_file *file, const struct tp_srx_node *node,
			const char *path);
/* The same among those children that are one of `words`. */
struct tp_srx_node *tp_srx_choice(const struct tp_srx_node *node, const char *words);
/* The same among those that are none of `options`. */
struct tp_srx_node *tp_srx_value_beside(const struct tp_srx_node *node, const char *options);
/* A value that is no number from 0 to `most` is an error, and gives `usual` as a missing one does.
 */
unsigned tp_srx_number(struct tp_srx_file *file, const struct tp_srx_node *node, const char *path,
		       unsigned most, unsigned usual);

static inline struct tp_srx_node *tp_srx_first(const struct tp_srx_node *node)
{
	return node ? tp_srx_mark(node->first) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name that it declares. */
#define TP_SRX_EACH(child, node) \
	for (struct tp_srx_node *child = tp_srx_first(node); child; \
	     child = tp_srx_mark(child->next))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each gives its verdict to a node and all below it. `reason` must last as long as the file. */
void tp_srx_accept(struct tp_srx_node *node);
void tp_srx_ignore(struct tp_srx_node *node, const char *reason);
void tp_srx_lack(struct tp_srx_node *node, const char *reason);
/* Not supported, and that affects security. */
void tp_srx_refuse(struct tp_srx_node *node, const char *reason);
/* For those of its children that are among `words`. */
void tp_srx_ignore_each(const struct tp_srx_node *node, const char *words, const char *reason);

/* Whether a statement ends at `node` that nobody has read, or judged from `top` down. */
bool tp_srx_is_unread(const struct tp_srx_node *top, const struct tp_srx_node *node);
/* The first such at or below it, or NULL. */
struct tp_srx_node *tp_srx_unread(const struct tp_srx_node *node);
/* The words from below `top` down to `node`. */
const char *tp_srx_path_text(struct tp_srx_file *file, const struct tp_srx_node *top,
			     const struct tp_srx_node *node);
