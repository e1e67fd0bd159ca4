/* The names of what lives in a state folder, and the lock that gives it to one daemon of a kind. */
#pragma once

#include "base/error.h"

#define TP_DEFAULT_STATE_DIR "/var/lib/turnpike"
#define TP_CONTROL_SOCKET "control.sock"
#define TP_DATAPLANE_SOCKET "dataplane.sock"
#define TP_EVENT_LOG "events.jsonl"

/* Makes the folder, for its owner alone, unless it exists. Its parent must exist. */
bool tp_state_dir_create(const char *state_dir, struct tp_error *error);

/* Held until the process ends. Fails if another `program` runs on this folder. */
bool tp_state_dir_lock(const char *state_dir, const char *program, struct tp_error *error);
/* Fails as tp_state_dir_lock would, but takes nothing. */
bool tp_state_dir_check_free(const char *state_dir, const char *program, struct tp_error *error);
