/* A scheduler runs on its days, within its spans of dates. */
#include "config/schedule.h"
#include "junos/rules/objects.h"
#include "junos/rules/rules.h"

static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
				   "friday", "saturday", "sunday"};

static int by_word(gconstpointer left, gconstpointer right)
{
	return strcmp((*(struct tp_srx_node *const *)left)->word,
		      (*(struct tp_srx_node *const *)right)->word);
}

/* One line holds a start and its stop. On lines of their own they are siblings. */
static const char *stop_of(struct tp_srx_file *file, const struct tp_srx_node *start,
			   const char *key)
{
	const char *stop =
		tp_srx_word(file, start, key) ?: tp_srx_word(file, start->parent->parent, key);

	if (!stop)
		tp_srx_remark(file, TP_SRX_ERROR, start->line, "this %s has no %s",
			      start->parent->word, key);
	return stop;
}

static void add_periods(struct tp_srx_file *file, json_t *schedule, const struct tp_srx_node *plan,
			json_t *on)
{
	if (!plan || json_array_size(on) == 0 || tp_srx_take(file, plan, "exclude"))
		return;
	if (tp_srx_take(file, plan, "all-day"))
		json_array_append_new(tp_srx_list(schedule, "weekly"),
				      json_pack("{sO}", "days", on));
	TP_SRX_EACH (start, tp_srx_take(file, plan, "start-time"))
		json_array_append_new(tp_srx_list(schedule, "weekly"),
				      json_pack("{sO ss ss*}", "days", on, "start", start->word,
						"end", stop_of(file, start, "stop-time")));
}

/* A day's own plan replaces the daily one. Returns whether there is any. */
static bool add_weekly(struct tp_srx_file *file, json_t *schedule, const struct tp_srx_node *node)
{
	const struct tp_srx_node *daily = tp_srx_take(file, node, "daily");
	json_auto_t *ordinary = json_array();

	for (size_t i = 0; i < G_N_ELEMENTS(days); i++) {
		const struct tp_srx_node *own = tp_srx_take(file, node, days[i]);
		json_auto_t *day = json_pack("[s#]", days[i], 3);

		if (own)
			add_periods(file, schedule, own, day);
		else
			json_array_extend(ordinary, day);
	}
	add_periods(file, schedule, daily, ordinary);
	return daily || json_array_size(ordinary) < G_N_ELEMENTS(days);
}

/* "2027-03-06.09:00" has a space in Turnpike. */
static json_t *moment(const char *text)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(text), ".", ' ');

	return json_string(spaced);
}

static void add_dates(struct tp_srx_file *file, json_t *schedule, const struct tp_srx_node *node,
		      bool has_days)
{
	g_autoptr(GPtrArray) starts = g_ptr_array_new();
	const char *last = "1971-01-01.00:00";

	TP_SRX_EACH (start, tp_srx_take(file, node, "start-date"))
		g_ptr_array_add(starts, start);
	g_ptr_array_sort(starts, by_word);
	for (guint i = 0; i < starts->len; i++) {
		const struct tp_srx_node *start = starts->pdata[i];
		const char *stop = stop_of(file, start, "stop-date") ?: start->word;

		if (!has_days)
			json_array_append_new(tp_srx_list(schedule, "once"),
					      json_pack("{so so}", "start", moment(start->word),
							"end", moment(stop)));
		else if (strcmp(last, start->word) < 0)
			json_array_append_new(tp_srx_list(schedule, "except"),
					      json_pack("{so so}", "start", moment(last), "end",
							moment(start->word)));
		last = strcmp(last, stop) < 0 ? stop : last;
	}
	if (has_days && starts->len > 0)
		json_array_append_new(
			tp_srx_list(schedule, "except"),
			json_pack("{so ss}", "start", moment(last), "end", "2199-12-31"));
}

static void translate(struct tp_srx_system *system, struct tp_srx_node *node)
{
	struct tp_srx_file *file = system->file;
	const char *time_zone = tp_srx_word(file, file->root, "system time-zone") ?: "UTC";
	json_auto_t *schedule = json_pack("{ss}", "time-zone", time_zone);
	bool is_new;
	struct tp_srx_object *object = tp_srx_object_open(system, node, &is_new);

	add_dates(file, schedule, node, add_weekly(file, schedule, node));
	tp_srx_describe(file, schedule, node);
	if (!tp_time_zone_exists(time_zone)) {
		object->lack = tp_srx_text(
			file, "the time zone \"%s\" is not known; name one such as Europe/Berlin",
			time_zone);
		tp_srx_lack(node, object->lack);
	} else if (tp_srx_unread(node) ||
		   (!json_object_get(schedule, "weekly") && !json_object_get(schedule, "once"))) {
		object->lack =
			tp_srx_text(file, "the scheduler \"%s\" is not supported", node->word);
		tp_srx_lack(node, "it never runs, or is not understood");
	} else {
		object->name = tp_srx_name(system, "scheduler", node->word, node);
		json_object_set(tp_srx_map(system->config, "schedules"), object->name,
				tp_srx_trace(system->import, schedule, node, TP_SRX_FAIL));
	}
	tp_srx_object_close(system, object);
}

const struct tp_srx_object *tp_srx_scheduler(struct tp_srx_system *system,
					     const struct tp_srx_node *name)
{
	const struct tp_srx_node *node = tp_srx_child(
		system->file, tp_srx_peek(system->file, system->top, "schedulers scheduler"),
		name->word);

	if (!node)
		tp_srx_undefined(system->file, "scheduler", name);
	return node ? g_hash_table_lookup(system->objects, node) : NULL;
}

void tp_srx_translate_schedulers(struct tp_srx_system *system)
{
	TP_SRX_EACH (node, tp_srx_take(system->file, system->top, "schedulers scheduler"))
		translate(system, node);
}
