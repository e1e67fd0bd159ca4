/* What inspection remembers of an address, it remembers within one router of one tenant. */
#pragma once

#include "net/router.h"
#include "sync/record.h"

/* By name, because a router's identifier may pass to another while such memories last. */
static inline uint64_t tp_realm_of(const struct tp_interface *ingress)
{
	return (uint64_t)ingress->tenant << 32 | tp_name_tag(ingress->router->config->name);
}
