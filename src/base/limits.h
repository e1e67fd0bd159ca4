/* Limits that more than one layer relies on. docs/configuration.md states them for users. */
#pragma once

enum {
	TP_NAME_SIZE = 64, /* With the terminating zero. */
	TP_USER_SIZE = 128, /* Likewise, for a person or a group. */
	TP_MAX_PORTS = 32,
	TP_MAX_INTERFACES = 16384,
	TP_INTERFACE_IDS = 2 * TP_MAX_INTERFACES, /* Two revisions overlap during a commit. */
	TP_MAX_ZONES = 4096,
	TP_MAX_ROUTERS = 4096,
	TP_MAX_BRIDGES = 2048,
	TP_MAX_TENANTS = 1024,
	TP_MAX_LOOPED_INTERFACES = 2047, /* Ends of links, and routed interfaces of bridges. */
	TP_MAX_LEARNED_ROUTES = 4000000, /* In all routers. */
	TP_MAX_CORES = 64, /* Distinct CPUs in express-cpus and slow-cpus together. */
	TP_MAX_SESSIONS = 1 << 28,
	TP_MAX_TIMEOUT_S = 7 * 24 * 3600,
	TP_MAX_MTU = 9216,
	TP_MAX_EXTENSION_HEADERS = 8, /* Of an IPv6 packet. */
	TP_MAX_XDP_FEEDS = 16, /* Of one port. */
};
