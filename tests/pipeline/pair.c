#include "pipeline/pair.h"

#include "pipeline/cluster/member.h"

#include <stdlib.h>

struct message {
	struct message *next;
	uint8_t kind;
	size_t size;
	uint8_t bytes[];
};

static struct pair the_pair;

static void post(void *context, uint8_t kind, struct tp_bytes bytes)
{
	struct side *receiver = ((struct side *)context)->peer;
	struct message *message = tp_allocate(1, sizeof(*message) + bytes.size);

	message->kind = kind;
	message->size = bytes.size;
	memcpy(message->bytes, bytes.data, bytes.size);
	*receiver->last = message;
	receiver->last = &message->next;
}

static void drop_first(struct side *side)
{
	struct message *message = side->first;

	side->first = message->next;
	if (!side->first)
		side->last = &side->first;
	free(message);
}

static void start_side(struct side *side, struct side *peer, struct setup setup,
		       const char *changes)
{
	*side = (struct side){.firewall = firewall_start_with(setup, "%s", changes),
			      .last = &side->first,
			      .peer = peer};
	side->replication = tp_replication_create(
		(struct tp_dialogue){side->firewall->pipeline, &side->counters, 0, side, post},
		false);
}

struct pair *pair_start_with(struct setup setup, const char *a_changes, const char *b_changes)
{
	struct pair *pair = &the_pair;

	setup.member = "a";
	start_side(&pair->a, &pair->b, setup, a_changes);
	setup.member = "b";
	start_side(&pair->b, &pair->a, setup, b_changes);
	/* Their clocks have nothing in common. */
	firewall_wait(pair->a.firewall, 7777777);
	side_become(&pair->a, TP_STANCE_MASTER);
	pair_run(pair, 1);
	return pair;
}

struct pair *pair_start(const char *changes)
{
	struct pair *pair = pair_start_with((struct setup){0}, changes, changes);

	pair_connect(pair, true);
	pair_run(pair, 100);
	assert_true(side_is_in_step(&pair->b));
	return pair;
}

int stop_pair(void **state)
{
	for (struct side *side = &the_pair.a; side <= &the_pair.b; side++) {
		while (side->first)
			drop_first(side);
		tp_replication_destroy(side->replication);
	}
	the_pair = (struct pair){0};
	return stop_firewalls(state);
}

void pair_connect(struct pair *pair, bool is_connected)
{
	for (struct side *side = &pair->a; side <= &pair->b; side++) {
		while (side->first)
			drop_first(side);
		tp_replication_connect(side->replication, is_connected);
	}
}

static void run_side(struct side *side)
{
	struct firewall *firewall = side->firewall;

	firewall->now_ms++;
	for (; side->first && !tp_replication_is_congested(side->replication); drop_first(side))
		assert_true(tp_replication_receive(
			side->replication, side->first->kind,
			(struct tp_bytes){side->first->bytes, side->first->size},
			firewall->now_ms));
	firewall_settle(firewall);
	tp_replication_step(side->replication, firewall->now_ms);
}

void pair_run(struct pair *pair, unsigned ms)
{
	for (; ms > 0; ms--) {
		run_side(&pair->a);
		run_side(&pair->b);
	}
}

/* It waits for the announcements, so that they are in no test's output. */
void side_become(struct side *side, enum tp_stance stance)
{
	struct firewall *firewall = side->firewall;

	side->claims += stance == TP_STANCE_MASTER;
	tp_cluster_take_stance(firewall->pipeline, stance, TP_CAUSE_PLANNED, side->claims,
			       ++firewall->now_ms);
	firewall_settle(firewall);
	firewall->pipeline->cluster->announcing.rounds_left = 0;
	firewall->now_ms++;
}

bool side_is_in_step(const struct side *side)
{
	return tp_replication_table(side->replication, side->firewall->now_ms) == TP_TABLE_IN_STEP;
}

struct firewall *take_over(struct pair *pair, struct side *side)
{
	pair_run(pair, 5);
	pair_connect(pair, false);
	side_become(side, TP_STANCE_MASTER);
	return side->firewall;
}

const char *pair_verify(struct pair *pair, struct side *asked)
{
	json_t *verdict, *difference;
	size_t i;

	tp_replication_verify(asked->replication);
	pair_run(pair, 150);
	verdict = tp_replication_take_verdict(asked->replication);
	assert_non_null(verdict);

	json_t *differences = json_object_get(verdict, "differences");
	const char *words =
		text("%lld compared", json_integer_value(json_object_get(verdict, "compared")));

	assert_int_equal(json_integer_value(json_object_get(verdict, "different")),
			 json_array_size(differences));
	json_array_foreach (differences, i, difference)
		words = text("%s: %s %lld", words,
			     json_string_value(json_object_get(difference, "kind")),
			     json_integer_value(json_object_get(difference, "source-port")));
	json_decref(verdict);
	return words;
}
