/* Two firewalls that replicate to each other, through queues and on the test's clock. The test
 * plays the election. */
#pragma once

#include "pipeline/cluster/replication.h"
#include "pipeline/gateway_scene.h"

struct side {
	struct firewall *firewall;
	struct tp_replication *replication;
	struct tp_cluster_counters counters;
	struct message *first, **last; /* On their way to it. */
	struct side *peer;
	uint64_t claims;
};

struct pair {
	struct side a, b;
};

/* Once it returns, `a` is the master, and the two are not connected. There is one pair at a time,
 * which the teardown of PAIR_TEST stops. */
struct pair *pair_start_with(struct setup setup, const char *a_changes, const char *b_changes);
/* The same, connected and in step. */
struct pair *pair_start(const char *changes);
int stop_pair(void **state);
#define PAIR_TEST(test) cmocka_unit_test_teardown(test, stop_pair)

/* Either way, what is on its way is lost. */
void pair_connect(struct pair *pair, bool is_connected);
void pair_run(struct pair *pair, unsigned ms);
void side_become(struct side *side, enum tp_stance stance);
bool side_is_in_step(const struct side *side);
/* What has changed is replicated, and then `side` takes over from a peer that has gone. */
struct firewall *take_over(struct pair *pair, struct side *side);

/* As "2 compared: missing 40000", with each difference's kind and source port. */
const char *pair_verify(struct pair *pair, struct side *asked);
