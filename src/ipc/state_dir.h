/* The names of what lives in a state folder, and the lock that gives it to one daemon of a kind. */
#pragma once

#include "base/error.h"

#define TP_DEFAULT_STATE_DIR "/var/lib/turnpike"
#define TP_CONTROL_SOCKET "control.sock"
#define TP_DATAPLANE_SOCKET "dataplane.sock"

/* Held until the process ends. Fails if another `program` runs on this folder. */
bool tp_state_dir_lock(const char *state_dir, const char *program, struct tp_error *error);
