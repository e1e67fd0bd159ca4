/* From a statement's words to its place in the tree. This is the little that has to be known of
 * Junos's grammar before anything is translated. */
#pragma once

#include "junos/syntax/tree.h"

/* The brackets of a list are these two pointers, since a quoted name can have the same text. */
extern const char tp_srx_list_start[], tp_srx_list_end[];

struct tp_srx_words {
	const char *const *each;
	size_t count;
	unsigned line;
};

/* Adds a statement below `level`, or with NULL only its path. Returns the node that the words name:
 * the last, or the key of a list. */
struct tp_srx_node *tp_srx_add(struct tp_srx_file *file, struct tp_srx_node *level,
			       struct tp_srx_words words, struct tp_srx_statement *statement);
/* NULL if it is not there. */
struct tp_srx_node *tp_srx_locate(struct tp_srx_file *file, struct tp_srx_node *level,
				  struct tp_srx_words words);
/* The words that a tag is about. In "inactive: term a protocol tcp", that is the whole term. */
struct tp_srx_words tp_srx_subject(struct tp_srx_words words);
/* The level above, as the command `up` has it. */
struct tp_srx_node *tp_srx_up(struct tp_srx_node *level);
/* Whether a configuration's statements can begin with this word. */
bool tp_srx_is_top_word(const char *word);
