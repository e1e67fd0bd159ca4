/* What loading refuses, to bound its time and memory. docs/configuration.md states these. */
#pragma once

enum {
	TP_MAX_FILE_SIZE = 64 << 20,
	TP_MAX_PROBLEMS = 100, /* Further ones are only counted. */
	TP_MAX_RULES = 200000, /* In each list of rules. */
	TP_MAX_RANGES = 4000000, /* In all objects and distinct lists, with names expanded. */
	TP_MAX_TENANT_RANGES = 100000,
	TP_MAX_TENANT_GATEWAYS = 256,
	TP_MAX_TENANT_ZONES = 64, /* And as many routers, bridges and schedules. */
	TP_MAX_ROUTES = 100000,
	TP_MAX_NEXT_HOPS = 16, /* Of one route. */
	TP_MAX_STATIC_NEIGHBORS = 16384,
	TP_MAX_INTERFACE_ADDRESSES = 256,
	TP_MAX_FEEDS = 64,
	TP_MAX_SCHEDULES = 4096, /* With those of tenants. */
	TP_MAX_PERIODS = 256, /* In each list of a schedule. */
	TP_DEFAULT_REFRESH_S = 3600,
	TP_MAX_REFRESH_S = 30 * 24 * 3600,
	TP_MAX_MANAGEMENT_ADDRESSES = 256, /* Of one port. */
	TP_MAX_POOLS = 65534,
	TP_MAX_POOL_ADDRESSES = 65536, /* Of each family. */
	TP_MIN_DESCRIPTORS = 64,
	TP_MAX_DESCRIPTORS = 32768,
	TP_MAX_CPU = 1023,
	TP_MAX_NOTIFY_WORDS = 64,
	TP_MIN_SECRET_LENGTH = 16, /* Of the cluster's key, in characters. */
	TP_MAX_TEXT = 1024,
	TP_MAX_PATH = 2 * TP_MAX_TEXT,
};
