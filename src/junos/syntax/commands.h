/* The commands of Junos's configuration mode: set, delete, edit and the like. */
#pragma once

#include "junos/syntax/path.h"

struct tp_srx_editor {
	struct tp_srx_file *file;
	GPtrArray *level; /* Its words. They are looked up anew each time, as a delete may
			     intervene. */
	GArray *earlier_depths; /* Of the levels that `exit` goes back to. */
};

struct tp_srx_editor tp_srx_editor_start(struct tp_srx_file *file);
void tp_srx_editor_clear(struct tp_srx_editor *editor);

bool tp_srx_is_command(const char *word);
/* For words that begin with one. */
void tp_srx_run(struct tp_srx_editor *editor, struct tp_srx_words words);
/* Goes to a level that is given from the top. */
void tp_srx_go_to(struct tp_srx_editor *editor, struct tp_srx_words level);
struct tp_srx_node *tp_srx_level(struct tp_srx_editor *editor, unsigned line);
