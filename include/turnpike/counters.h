/* The counters that turnpike-dp shares with turnpiked.
 *
 * Ownership: each tp_core_counters has one writer, its core; the header belongs to the data
 * plane's housekeeping thread. Readers take no lock: every counter is one aligned word. */
#pragma once

#include "base/limits.h"
#include "turnpike/cluster.h"
#include "turnpike/drops.h"
#include "turnpike/inspection.h"
#include "turnpike/screens.h"

#include <stdbool.h>
#include <stdint.h>

struct tp_traffic {
	uint64_t packets, bytes; /* Bytes count from the IP header. */
};

struct tp_interface_counters {
	struct tp_traffic received, sent;
};

/* Each received packet ends in one of express, slow, host and drops. One that its port or tunnel
 * then refuses is also counted as a drop. */
struct tp_core_counters {
	_Alignas(64) uint64_t received;
	uint64_t express, slow; /* Forwarded, by path. */
	uint64_t host; /* Taken in by the firewall itself. */
	uint64_t drops[TP_DROPS];
	uint64_t sessions_opened, sessions_ended;
	uint64_t sessions_aged; /* Those of the ended that went early, to make room. */
	uint64_t screened[TP_SCREENS]; /* Packets that tripped each, dropped or not. */
	uint64_t cookies_sent, cookies_accepted;
	uint64_t icmp_errors_sent, icmp_errors_suppressed;
	uint64_t events_lost;
	uint64_t tallies[TP_TALLIES];
	uint64_t inspection_memory; /* Bytes in use. */
	struct tp_interface_counters interfaces[TP_INTERFACE_IDS];
};

struct tp_core_roles {
	uint32_t cpu;
	bool express, slow;
	uint8_t node; /* NUMA. */
};

/* Time in turns that found work, as opposed to polling in vain. */
struct tp_core_load {
	uint64_t busy_us;
	uint64_t recent_permille; /* Of the last second. */
};

struct tp_heap_usage {
	uint64_t allocated, resident; /* Bytes. */
};

enum {
	TP_CPU_WORDS = 1024 / 64
};

struct tp_counters {
	uint32_t pid;
	uint32_t revision; /* Of the configuration that forwards; 0 until one does. */
	uint64_t started_ms, heartbeat_ms; /* CLOCK_MONOTONIC. The heart beats every 100 ms. */
	uint64_t max_sessions, session_table_bytes;
	uint64_t inspection_limit; /* Bytes. */
	uint64_t tunnels, tunnels_up;
	struct tp_cluster_counters cluster;
	struct tp_heap_usage heap;
	uint64_t buffers, buffers_in_use; /* For packets. Some drivers keep their rings filled. */
	bool hugepages;
	uint32_t core_count;
	uint32_t interface_ids; /* No interface has had this id, or a higher one. */
	uint64_t management_cpus[TP_CPU_WORDS]; /* A bit for each. */
	struct tp_core_roles roles[TP_MAX_CORES];
	struct tp_core_load loads[TP_MAX_CORES];
	struct tp_core_counters cores[]; /* core_count of them. */
};
