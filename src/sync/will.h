/* Tells the peer at once that the data plane has ended, however it ends.
 *
 * A small process waits for a robust mutex, which the kernel frees as the thread that holds it
 * dies. That is well before the kernel has taken the data plane's memory apart and closed its
 * sockets. */
#pragma once

#include "sync/paths.h"

/* It forks, so call it while the process is small and has one thread. */
struct tp_will *tp_will_create(const struct tp_paths *paths, struct tp_error *error);
/* These are sent when the calling thread ends. */
void tp_will_sign(struct tp_will *will, const struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS]);
/* After that thread, if there was one. */
void tp_will_destroy(struct tp_will *will);
