/* turnpiked as a whole.
 *
 * Threads: the loop owns everything here, and does nothing whose cost grows with a configuration.
 * That goes to a worker. Readers have their own worker, and run their slow calls one at a time, so
 * together they can keep an administrator waiting for one call to the data plane at most.
 * Tenants read as readers do, and queue for their changes first among themselves. */
#pragma once

#include "control/head.h"
#include "control/lane.h"
#include "control/outputs.h"
#include "control/tenants/roster.h"

enum {
	TP_BLOCK_SET,
	TP_SIGN_IN_SET,
	TP_ACCOUNT_SET,
	TP_TOKEN_SET,
	TP_SHARED_SETS,
};

struct tp_control {
	const char *state_dir;
	struct tp_rpc_server *server;
	struct tp_rpc_method *served;
	struct tp_rpc_client *dataplane;
	struct tp_outputs *outputs;
	struct tp_loop_worker *admin_worker, *reader_worker;
	struct tp_lane *changes, *slow_reads, *tenant_changes;
	json_t *tenant_calls; /* How many are open, by NAME and by NAME/changes. */
	struct tp_watch *watch;
	struct tp_courier *courier;
	struct tp_feeds *feeds;
	struct tp_blocker *blocker;
	struct tp_users *users;
	struct tp_book *tokens;
	struct tp_console *console;
	struct tp_shared_set *sets[TP_SHARED_SETS];
	struct tp_replica *replica;
	struct tp_head head; /* Replaced only by the task that holds `changes`. */
	struct tp_roster *roster; /* Of `head`. */
	bool is_stopping;
};

struct tp_dataplane_health {
	enum {
		TP_DATAPLANE_DOWN,
		TP_DATAPLANE_STARTING,
		TP_DATAPLANE_FROZEN,
		TP_DATAPLANE_FORWARDING,
	} state;
	unsigned revision;
	pid_t pid; /* Of one that forwards. */
	bool is_standby; /* It is a member of a pair, and not the master. */
};

/* Borrows its arguments. */
struct tp_control *tp_control_create(struct event_base *loop, const char *state_dir,
				     struct tp_error *error);
/* A change that is under way is first stored whole, or given up. */
void tp_control_destroy(struct tp_control *control);

/* How callers get their roles, on the socket and in the console. */
struct tp_rpc_sharing tp_control_sharing(const struct tp_control *control);
/* Asks shared memory, not the data plane. */
struct tp_dataplane_health tp_control_health(struct tp_control *control);
/* Makes a share of `head` the newest revision, and has the outputs and the feeds follow it. It
 * takes `roster`, which is NULL if that has not been read again. */
void tp_control_adopt(struct tp_control *control, const struct tp_head *head,
		      struct tp_roster *roster);
