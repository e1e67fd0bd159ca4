/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the data plane of rekeys, and of what has gone wrong with a peer. */
#pragma once

#include <daemon.h>

extern listener_t tp_listener;
