/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What charon takes for the kernel's IPsec. An SA brings its selectors, so policies mean nothing.
 */
#pragma once

#include <daemon.h>

kernel_ipsec_t *tp_kernel_create(void);
