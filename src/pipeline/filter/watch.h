/* The filter's part in one session. Only this folder sees it. */
#pragma once

#include "pipeline/filter/verdict.h"
#include "pipeline/inspection/inspector.h"

struct tp_filter_watch {
	struct tp_filter filter;
	struct tp_address server; /* As the client knows it. It stands in for a missing name. */
	unsigned unanswered; /* HTTP requests. */
	uint32_t read_end; /* The sequence number after what has been read of the client's. */
	bool awaits_acknowledgement; /* Of that. */
	bool has_asked_for_tunnel, is_spent;
};

/* Counts and logs a block. */
void tp_filter_report(struct tp_visit *visit, const struct tp_url *url,
		      struct tp_filter_verdict verdict);
/* Ends the session, and tells both hosts. Without last words, the client gets a reset. */
void tp_filter_refuse(struct tp_visit *visit, struct tp_bytes last_words);

void tp_filter_read_request(struct tp_visit *visit, struct tp_filter_watch *watch,
			    struct tp_message *message, tp_field_set fresh);
void tp_filter_read_response(struct tp_visit *visit, const struct tp_filter_watch *watch,
			     struct tp_message *response, tp_field_set fresh);
void tp_filter_end_response(struct tp_filter_watch *watch, struct tp_message *response);
