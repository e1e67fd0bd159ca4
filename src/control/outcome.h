/* The answer to a call, made on any thread and sent from the loop. Start it zeroed. */
#pragma once

#include "config/load.h"
#include "ipc/rpc_server.h"

struct tp_outcome {
	struct evbuffer *result; /* As text, because a large one takes long to write. */
	enum tp_rpc_code code; /* 0 unless it failed. */
	struct tp_error error;
	json_t *data;
};

/* Takes the reference to `result`. */
void tp_outcome_succeed(struct tp_outcome *outcome, json_t *result);

/* Each returns false. The first is for an `error` that is filled in; the last clears `problems`. */
bool tp_outcome_fail(struct tp_outcome *outcome, enum tp_rpc_code code);
bool tp_outcome_refuse(struct tp_outcome *outcome, enum tp_rpc_code code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool tp_outcome_reject(struct tp_outcome *outcome, struct tp_problems *problems);

/* Rejects a document that is no valid configuration. */
bool tp_outcome_validate(struct tp_outcome *outcome, json_t *document);

/* Answers `call`, unless it is NULL, and frees what the outcome holds. */
void tp_outcome_send(struct tp_outcome *outcome, struct tp_rpc_call *call);
