#include "junos/report.h"

#include "junos/leftovers.h"

static const char *const fate_names[] = {
	[TP_SRX_IGNORED] = "ignored",
	[TP_SRX_TRANSLATED] = "translated",
	[TP_SRX_UNSUPPORTED] = "unsupported",
	[TP_SRX_UNSAFE] = "unsupported",
};

static const char *const topic_names[TP_SRX_TOPICS] = {"errors", "security", "routes", "names",
						       "notes"};

/* The outermost cover decides, unless one within it has worse to say. */
static struct tp_srx_verdict verdict_of(const struct tp_srx_node *node)
{
	struct tp_srx_verdict verdict = node->verdict;
	bool is_lacking = false;

	for (const struct tp_srx_node *above = node; above; above = above->parent) {
		if (!above->is_covered)
			continue;
		if (!is_lacking || above->verdict.fate > verdict.fate ||
		    above->verdict.fate == TP_SRX_IGNORED)
			verdict = above->verdict;
		is_lacking = verdict.fate >= TP_SRX_UNSUPPORTED;
	}
	return verdict.fate != TP_SRX_UNSEEN ? verdict : tp_srx_leftover(node);
}

static void judge_statements(struct tp_srx_file *file)
{
	for (const struct tp_srx_node *node = file->root; node;
	     node = tp_srx_walk(file->root, node)) {
		struct tp_srx_verdict verdict = node->statements ? verdict_of(node) : node->verdict;

		for (GSList *link = node->statements; link; link = link->next) {
			struct tp_srx_statement *statement = link->data;

			/* What an heir says takes the place of "nothing inherits it". */
			if (statement->verdict.fate == TP_SRX_IGNORED)
				statement->verdict = verdict;
			tp_srx_judge(statement, verdict);
		}
	}
}

static int by_line(gconstpointer left, gconstpointer right)
{
	const struct tp_srx_remark *a = left, *b = right;

	return (a->line > b->line) - (a->line < b->line) ?: strcmp(a->text, b->text);
}

static json_t *remarks_view(GArray *remarks)
{
	json_t *view = json_array();

	g_array_sort(remarks, by_line);
	for (guint i = 0; i < remarks->len; i++) {
		const struct tp_srx_remark *remark =
			&g_array_index(remarks, struct tp_srx_remark, i);

		if (i == 0 || by_line(remark - 1, remark) != 0)
			json_array_append_new(
				view, json_pack("{s:o?, s:s}", "line",
						remark->line ? json_integer(remark->line) : NULL,
						"message", remark->text));
	}
	return view;
}

json_t *tp_srx_report(struct tp_srx_file *file)
{
	json_t *report = json_pack("{s:i}", "version", 1), *statements = json_array();
	bool has_failed = file->remarks[TP_SRX_ERROR]->len > 0;
	json_int_t counts[TP_SRX_UNSAFE + 1] = {0};

	judge_statements(file);
	for (guint i = 0; !has_failed && i < file->statements->len; i++) {
		struct tp_srx_statement *statement = file->statements->pdata[i];

		tp_srx_judge(statement, (struct tp_srx_verdict){TP_SRX_IGNORED, "it says nothing"});
		counts[statement->verdict.fate]++;
		json_array_append_new(statements,
				      json_pack("{s:i, s:s, s:s, s:s?, s:b}", "line",
						statement->line, "statement", statement->text,
						"status", fate_names[statement->verdict.fate],
						"reason", statement->verdict.reason, "security",
						statement->verdict.fate == TP_SRX_UNSAFE));
	}
	for (enum tp_srx_topic topic = 0; topic < TP_SRX_TOPICS; topic++)
		json_object_set_new(report, topic_names[topic],
				    topic == TP_SRX_ERROR || !has_failed
					    ? remarks_view(file->remarks[topic])
					    : json_array());
	json_object_set_new(report, "counts",
			    json_pack("{s:I, s:I, s:I, s:I}", "translated",
				      counts[TP_SRX_TRANSLATED], "ignored", counts[TP_SRX_IGNORED],
				      "unsupported",
				      counts[TP_SRX_UNSUPPORTED] + counts[TP_SRX_UNSAFE],
				      "security", counts[TP_SRX_UNSAFE]));
	json_object_set_new(report, "statements", statements);
	return report;
}
