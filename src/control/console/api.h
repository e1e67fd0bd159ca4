/* What the console answers, and to whom. */
#pragma once

#include "control/console/console.h"

enum tp_http_status {
	TP_HTTP_UNAUTHORIZED = 401,
	TP_HTTP_FORBIDDEN = 403,
	TP_HTTP_WRONG_TYPE = 415,
	TP_HTTP_TOO_MANY = 429,
};

/* Its context is a struct tp_console_door. */
tp_http_handler tp_console_handle;
void tp_console_abandon_calls(struct tp_console *console);

/* Takes the reference to `body`. */
void tp_console_answer(struct evhttp_request *request, int status, json_t *body);
/* Answers {"error": {"message"}}. */
void tp_console_refuse(struct evhttp_request *request, int status, const char *message);
void tp_console_refuse_for_now(struct evhttp_request *request, unsigned seconds,
			       const char *message);
