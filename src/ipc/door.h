/* How turnpiked, which has no privileges, gets to listen in the default router's namespace. It
 * connects to a socket in the state folder, and the data plane answers with one message: a TCP
 * socket for both families that is bound to the sign-in page's port there, or an errno value. */
#pragma once

#define TP_DOOR_SOCKET "door.sock"

/* `door` is -1 if there is none, for the reason in errno. Both descriptors stay the caller's. */
void tp_door_give(int connection, int door);
/* Once the connection is readable. Returns a non-blocking socket that is yet to listen, or -1 and
 * errno: ENODEV if the running revision has no page or no tap for it, and EADDRINUSE while the
 * last one is still open. */
int tp_door_take(int connection);
