/* Finds the files in a multipart body (RFC 7578). It passes their contents to the message's
 * listener, and adds their names to the message. */
#pragma once

#include "inspect/protocol/http/message.h"

/* NULL is an overflow. */
struct tp_http_form *tp_http_form_create(struct tp_http_message *message, struct tp_bytes boundary);
void tp_http_form_destroy(struct tp_http_form *form);
void tp_http_form_read(struct tp_http_form *form, struct tp_bytes bytes, bool is_last);
