/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives the vici plugin one client, on an inherited socket, in place of a path that others could
 * find. */
#pragma once

#include <daemon.h>

stream_service_t *tp_vici_service_create(char *uri, int backlog);
