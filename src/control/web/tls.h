/* A server's certificate and key, from files that may be renewed, for TLS 1.2 and later.
 *
 * Ownership: the daemon's loop. Once it is ready it stays so: files that are unfit are logged, and
 * the pair before them goes on serving. */
#pragma once

#include <event2/bufferevent.h>
#include <stdbool.h>

struct tp_tls;

/* `subject` is for messages, such as "the sign-in page". It is borrowed. */
struct tp_tls *tp_tls_create(const char *subject);
void tp_tls_destroy(struct tp_tls *tls);

/* Reads the PEM files, if they are not those that it saw last. Returns whether it is ready. */
bool tp_tls_follow(struct tp_tls *tls, const char *certificate, const char *key);
/* The server's end of a connection, yet without a socket. */
struct bufferevent *tp_tls_accept(struct tp_tls *tls, struct event_base *loop);
