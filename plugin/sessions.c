/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sessions.h"

#include <inttypes.h>
#include <processing/jobs/callback_job.h>

enum {
	PRUNING_DELAY_MS = 2000, /* A peer that authenticates anew deletes the old one itself. */
	SETTLING_MS = 1000,
	CROSSING_S = 5, /* Calls from both ends that are this close have crossed. */
};

static job_t *job_for(callback_job_cb_t work, struct tp_keying_header order)
{
	struct tp_keying_header *copy = malloc_thing(struct tp_keying_header);

	*copy = order;
	return (job_t *)callback_job_create(work, copy, free, NULL);
}

static uint64_t bit_of(uint32_t reqid)
{
	return UINT64_C(1) << (reqid - 1) % TP_MOST_SELECTORS;
}

static uint64_t children_of(ike_sa_t *ike_sa)
{
	enumerator_t *all = ike_sa->create_child_sa_enumerator(ike_sa);
	uint64_t children = 0;

	for (child_sa_t *child; all->enumerate(all, &child);)
		if (child->get_state(child) == CHILD_INSTALLED ||
		    child->get_state(child) == CHILD_REKEYING)
			children |= bit_of(child->get_reqid(child));
	all->destroy(all);
	return children;
}

static bool is_making_child(ike_sa_t *ike_sa, task_queue_t queue)
{
	enumerator_t *tasks = ike_sa->create_task_enumerator(ike_sa, queue);
	bool is_found = false;

	for (task_t *task; !is_found && tasks->enumerate(tasks, &task);)
		is_found = task->get_type(task) == TASK_CHILD_CREATE ||
			   task->get_type(task) == TASK_QUICK_MODE;
	tasks->destroy(tasks);
	return is_found;
}

static bool is_idle(ike_sa_t *ike_sa)
{
	return ike_sa->get_state(ike_sa) == IKE_CREATED ||
	       (ike_sa->get_state(ike_sa) == IKE_ESTABLISHED &&
		!is_making_child(ike_sa, TASK_QUEUE_ACTIVE) &&
		!is_making_child(ike_sa, TASK_QUEUE_QUEUED));
}

/* False means that the IKE_SA is of no more use. */
static bool initiate(ike_sa_t *ike_sa, peer_cfg_t *config, uint64_t children)
{
	enumerator_t *all = config->create_child_cfg_enumerator(config);
	status_t status = SUCCESS;

	for (child_cfg_t *child; status == SUCCESS && all->enumerate(all, &child);)
		if (children & bit_of(child->get_reqid(child)))
			status = ike_sa->initiate(ike_sa, child->get_ref(child), NULL);
	all->destroy(all);
	return status == SUCCESS && ike_sa->get_state(ike_sa) != IKE_CREATED;
}

static uint64_t lacking(ike_sa_t *ike_sa, const struct tp_keying_header *order)
{
	if (ike_sa->get_state(ike_sa) == IKE_CREATED && !order->may_dial)
		return 0;
	return order->children & ~children_of(ike_sa);
}

static void call_with(peer_cfg_t *config, const struct tp_keying_header *order)
{
	ike_sa_manager_t *manager = charon->ike_sa_manager;
	ike_sa_t *ike_sa = manager->checkout_by_config(manager, config);
	const struct tp_endpoints *ends = &order->ends;

	if (!ike_sa)
		return;
	if (ike_sa->get_state(ike_sa) == IKE_CREATED && ends->destination_port != 0) {
		ike_sa->set_my_host(ike_sa, tp_host_of(ends->source, ends->source_port));
		ike_sa->set_other_host(ike_sa,
				       tp_host_of(ends->destination, ends->destination_port));
	}
	if (!is_idle(ike_sa) || initiate(ike_sa, config, lacking(ike_sa, order)))
		manager->checkin(manager, ike_sa);
	else
		manager->checkin_and_destroy(manager, ike_sa);
}

static job_requeue_t place_call(void *context)
{
	const struct tp_keying_header *order = context;
	char name[sizeof("4294967295")];

	snprintf(name, sizeof(name), "%" PRIu32, order->connection);

	peer_cfg_t *config = charon->backends->get_peer_cfg_by_name(charon->backends, name);

	if (config) {
		call_with(config, order);
		config->destroy(config);
	}
	return JOB_REQUEUE_NONE;
}

void tp_sessions_call(const struct tp_keying_header *call)
{
	lib->processor->queue_job(lib->processor, job_for(place_call, *call));
}

/* The enumerator has each checked out until the next. */
static bool next_established(enumerator_t *all, uint32_t connection, ike_sa_t **ike_sa)
{
	while (all->enumerate(all, ike_sa))
		if (tp_connection_of(*ike_sa) == connection &&
		    (*ike_sa)->get_state(*ike_sa) == IKE_ESTABLISHED)
			return true;
	return false;
}

static enumerator_t *all_sessions(void)
{
	return charon->ike_sa_manager->create_enumerator(charon->ike_sa_manager, true);
}

/* It tells the peer, but does not wait for an answer. */
static void hang_up(uint32_t unique_id)
{
	charon->controller->terminate_ike(charon->controller, unique_id, true, NULL, NULL, 0);
}

static uint32_t find_discredited(uint32_t connection)
{
	enumerator_t *all = all_sessions();
	uint32_t unique_id = 0;

	for (ike_sa_t *ike_sa; unique_id == 0 && next_established(all, connection, &ike_sa);)
		if (!ike_sa->verify_peer_certificate(ike_sa))
			unique_id = ike_sa->get_unique_id(ike_sa);
	all->destroy(all);
	return unique_id;
}

static job_requeue_t recheck(void *context)
{
	const struct tp_keying_header *order = context;
	uint32_t unique_id = find_discredited(order->connection);

	if (unique_id == 0)
		return JOB_REQUEUE_NONE;
	hang_up(unique_id);
	return JOB_REQUEUE_FAIR;
}

void tp_sessions_recheck(uint32_t connection)
{
	lib->processor->queue_job(
		lib->processor,
		job_for(recheck, (struct tp_keying_header){.connection = connection}));
}

void tp_sessions_recheck_soon(uint32_t connection)
{
	lib->scheduler->schedule_job_ms(
		lib->scheduler,
		job_for(recheck, (struct tp_keying_header){.connection = connection}), SETTLING_MS);
}

struct rival {
	uint32_t unique_id; /* 0 for none. */
	uint64_t children, initiator_spi;
	time_t established;
	bool is_ours;
};

static struct rival rival_of(ike_sa_t *ike_sa)
{
	ike_sa_id_t *id = ike_sa->get_id(ike_sa);

	return (struct rival){
		.unique_id = ike_sa->get_unique_id(ike_sa),
		.children = children_of(ike_sa),
		.initiator_spi = be64toh(id->get_initiator_spi(id)),
		.established = ike_sa->get_statistic(ike_sa, STAT_ESTABLISHED),
		.is_ours = id->is_initiator(id),
	};
}

/* The newer wins, but of calls that crossed both ends must pick the same. */
static bool beats(const struct rival *a, const struct rival *b)
{
	if (a->is_ours != b->is_ours && labs(a->established - b->established) <= CROSSING_S)
		return a->initiator_spi > b->initiator_spi;
	return a->unique_id > b->unique_id;
}

static uint32_t find_needless(uint32_t connection)
{
	enumerator_t *all = all_sessions();
	struct rival best = {0};
	uint32_t needless = 0;

	for (ike_sa_t *ike_sa; needless == 0 && next_established(all, connection, &ike_sa);) {
		struct rival next = rival_of(ike_sa), loser = next;

		if (best.unique_id == 0 || beats(&next, &best)) {
			loser = best;
			best = next;
		}
		if ((loser.children & ~best.children) == 0)
			needless = loser.unique_id;
	}
	all->destroy(all);
	return needless;
}

static job_requeue_t prune(void *context)
{
	const struct tp_keying_header *order = context;
	uint32_t unique_id = find_needless(order->connection);

	if (unique_id != 0)
		hang_up(unique_id);
	return unique_id != 0 ? JOB_REQUEUE_FAIR : JOB_REQUEUE_NONE;
}

void tp_sessions_prune(uint32_t connection)
{
	lib->scheduler->schedule_job_ms(
		lib->scheduler, job_for(prune, (struct tp_keying_header){.connection = connection}),
		PRUNING_DELAY_MS);
}
