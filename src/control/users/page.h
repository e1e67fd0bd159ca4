/* The HTML of the sign-in page. Every text is escaped, and may be any bytes. */
#pragma once

#include <event2/http.h>
#include <stdint.h>

/* With a `user` it is that user's status, with a `token` a challenge, and otherwise the form. Any
 * text may be NULL. */
struct tp_page {
	int status;
	const char *notice;
	const char *to; /* Where the visitor was going. It is dropped unless it is a web address. */
	const char *name; /* As it was typed. */
	const char *token, *prompt;
	const char *user, *address;
	int64_t remaining_s;
};

/* The caller frees it with g_free. */
char *tp_page_render(const struct tp_page *page);
void tp_page_send(struct evhttp_request *request, const struct tp_page *page);
