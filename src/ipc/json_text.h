/* Between JSON and text that cannot be trusted to be well formed. */
#pragma once

#include <event2/buffer.h>
#include <jansson.h>
#include <time.h>

/* For every JSON line that Turnpike writes. The precision keeps 0.1 from growing a tail. */
#define TP_JSON_LINE (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* From now on jansson and libevent wipe what they free, as a configuration may hold keys. */
void tp_json_wipe_when_freed(void);

/* Like json_string, but text that is not UTF-8 gets a ? for each byte outside ASCII. */
json_t *tp_json_string(const char *text);

/* Such as "2030-01-02T03:04:05Z". 0 gives null. */
json_t *tp_json_time(time_t when);

/* Adds `value` without a line end. */
void tp_json_append(struct evbuffer *buffer, const json_t *value);
