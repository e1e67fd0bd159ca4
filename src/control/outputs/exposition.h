/* The metrics, in Prometheus's text format. Each is read from the result of a method, so the two
 * cannot disagree. */
#pragma once

#include <event2/buffer.h>
#include <jansson.h>

/* `reports` has "status", the result of status.get; the number "blocks"; the arrays "feeds",
 * "drops", "cores", "interfaces", "ports" and "pools"; and "complete", if the last three are there.
 * What is missing is left out. */
void tp_exposition_write(struct evbuffer *page, const json_t *reports);
