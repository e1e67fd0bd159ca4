/* A Junos configuration as a tree of words, whichever way it was spelled. A statement is a path
 * from the root, and statements that begin alike share their nodes.
 *
 * Ownership: the file owns every node, statement and text until it is freed, also those that have
 * been taken out of the tree. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	TP_SRX_MAX_WORD = 16384, /* Bytes. */
	TP_SRX_MAX_DEPTH = 64, /* Words in a path. */
	TP_SRX_MAX_NODES = 4000000, /* With those that groups and lists add. */
	TP_SRX_MAX_ERRORS = 100,
};

/* Where a statement has several, the last of these counts. */
enum tp_srx_fate {
	TP_SRX_UNSEEN,
	TP_SRX_IGNORED,
	TP_SRX_TRANSLATED,
	TP_SRX_UNSUPPORTED,
	TP_SRX_UNSAFE, /* Not supported, and it affects security. */
};

struct tp_srx_verdict {
	enum tp_srx_fate fate;
	const char *reason;
};

struct tp_srx_statement {
	unsigned line;
	const char *text; /* Shortened, and without secrets. */
	struct tp_srx_verdict verdict;
};

struct tp_srx_node {
	const char *word;
	struct tp_srx_node *parent, *first, *last, *next, *previous;
	GSList *statements; /* Those that end here. */
	unsigned line;
	/* Of rival values the lowest rank wins, which is 0 unless inherited, and then the latest.
	 */
	unsigned rank, serial;
	bool is_inactive;
	bool is_emptied; /* By a delete, which tells it from a level that was only visited. */
	bool is_covered; /* Its verdict is that of all below it. */
	struct tp_srx_verdict verdict;
};

enum tp_srx_topic {
	TP_SRX_ERROR, /* With one, there is no configuration. */
	TP_SRX_SECURITY,
	TP_SRX_ROUTES,
	TP_SRX_NAMES,
	TP_SRX_NOTES,
	TP_SRX_TOPICS,
};

struct tp_srx_remark {
	unsigned line; /* 0 for the whole file. */
	const char *text;
};

struct tp_srx_file {
	struct tp_srx_node *root;
	GPtrArray *nodes, *statements;
	GArray *remarks[TP_SRX_TOPICS];
	GHashTable *index; /* Of nodes, by parent and word. */
	GStringChunk *texts;
	unsigned serial;
	size_t work;
	bool is_spent; /* Past a limit, which has been reported. Whoever makes work stops. */
};

struct tp_srx_file *tp_srx_file_create(void);
void tp_srx_file_free(struct tp_srx_file *file);

/* A text that lasts as long as the file. */
const char *tp_srx_text(struct tp_srx_file *file, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tp_srx_remark(struct tp_srx_file *file, enum tp_srx_topic topic, unsigned line,
		   const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Counts work that the file's length does not bound. False means that there has been too much. */
bool tp_srx_spend(struct tp_srx_file *file, size_t work, unsigned line);
/* A new statement: the path to `level`, and then `words`. */
struct tp_srx_statement *tp_srx_state(struct tp_srx_file *file, unsigned line,
				      const struct tp_srx_node *level, const char *const *words,
				      size_t count);
void tp_srx_judge(struct tp_srx_statement *statement, struct tp_srx_verdict verdict);

/* NULL if there is none, or no `parent`. */
struct tp_srx_node *tp_srx_child(const struct tp_srx_file *file, const struct tp_srx_node *parent,
				 const char *word);
/* The same, but it is made if need be. */
struct tp_srx_node *tp_srx_grow(struct tp_srx_file *file, struct tp_srx_node *parent,
				const char *word, unsigned line);
void tp_srx_end_at(struct tp_srx_file *file, struct tp_srx_node *node,
		   struct tp_srx_statement *statement);
/* Moves a node in front of a sibling, or with NULL to the end. */
void tp_srx_move(struct tp_srx_node *node, struct tp_srx_node *before);
void tp_srx_rename(struct tp_srx_file *file, struct tp_srx_node *node, const char *word);
/* Takes a node out, and ignores its statements for `reason`. Its parent stays. */
void tp_srx_cut(struct tp_srx_file *file, struct tp_srx_node *node, const char *reason);
/* Whether it means something with nothing below it, as a zone or a permit does. */
bool tp_srx_stands_alone(const struct tp_srx_node *node);
/* Cuts a node, and then any ancestors that are left without a purpose. */
void tp_srx_remove(struct tp_srx_file *file, struct tp_srx_node *node, const char *reason);
unsigned tp_srx_depth(const struct tp_srx_node *node);

/* The node after `node` in a walk through `top`, parents first; or NULL. */
struct tp_srx_node *tp_srx_walk(const struct tp_srx_node *top, const struct tp_srx_node *node);

static inline bool tp_srx_is(const struct tp_srx_node *node, const char *word)
{
	return node && strcmp(node->word, word) == 0;
}

/* Whether `word` is one of `words`, which have spaces between them. */
bool tp_srx_among(const char *word, const char *words);
