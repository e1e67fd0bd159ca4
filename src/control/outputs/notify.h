/* Runs the cluster's `notify` command for each change of role: in order, one at a time, and on a
 * thread of its own, since even starting a program can block. */
#pragma once

#include "turnpike/events.h"

#include <event2/event.h>
#include <jansson.h>

struct tp_notifier;

/* A command that runs longer than `limit_ms` is killed, with its process group. */
struct tp_notifier *tp_notifier_create(struct event_base *loop, unsigned limit_ms);
/* Commands that have not ended get a second between them. */
void tp_notifier_destroy(struct tp_notifier *notifier);

/* `command` is the valid value of `notify`, or NULL. It keeps no reference. */
void tp_notifier_configure(struct tp_notifier *notifier, const json_t *command);
/* Ignores events of other kinds. */
void tp_notifier_add(struct tp_notifier *notifier, const struct tp_event *event);
