/* The filter's part in one session. Only this folder sees it. */
#pragma once

#include "pipeline/filter/verdict.h"
#include "pipeline/inspection/inspector.h"

struct tp_filter_watch {
	struct tp_filters filters; /* More than one only until the application is known. */
	const struct tp_lists *lists;
	struct tp_address server; /* As the client knows it. It stands in for a missing name. */
	unsigned unanswered; /* HTTP requests. */
	bool has_asked_for_tunnel;
};

/* What `judge` says for the first of the filters that blocks the name, or else for the last. */
struct tp_filter_verdict
tp_filter_consult(const struct tp_filter_watch *watch, const struct tp_url *url,
		  struct tp_filter_verdict (*judge)(struct tp_filter, const struct tp_url *));
/* Counts and logs a block. */
void tp_filter_report(struct tp_visit *visit, const struct tp_url *url,
		      struct tp_filter_verdict verdict);
/* Ends the session, and tells both hosts. Without last words, the client gets a reset. */
void tp_filter_refuse(struct tp_visit *visit, struct tp_bytes last_words);

void tp_filter_read_request(struct tp_visit *visit, struct tp_filter_watch *watch,
			    struct tp_message *request, tp_field_set fresh);
void tp_filter_read_response(struct tp_visit *visit, const struct tp_filter_watch *watch,
			     struct tp_message *response, tp_field_set fresh);
void tp_filter_end_response(struct tp_filter_watch *watch, struct tp_message *response);
