/* Unix stream sockets in a folder whose path may be longer than a socket address.
 *
 * Both calls return a non-blocking descriptor, or -1 with errno set. */
#pragma once

/* The socket gets mode 0600, and root gives it to the folder's owner. It replaces one on which no
 * one listens, and no other file. */
int tp_socket_listen(const char *folder, const char *name);
/* Never waits: a listener whose backlog is full gives EAGAIN. */
int tp_socket_connect(const char *folder, const char *name);
