/* Every reason for which a packet is dropped. Counters, commands and docs take their names and
 * text from this list. Users rely on the names; the order is free. */
#pragma once

#define TP_DROP_REASONS(X) \
	X(MALFORMED, "malformed", "A header is cut short or contradicts itself.") \
	X(BAD_CHECKSUM, "bad-checksum", "An IP, TCP, UDP or ICMP checksum is wrong.") \
	X(NOT_IP, "not-ip", "The frame is neither IPv4, IPv6 nor ARP.") \
	X(NO_INTERFACE, "no-interface", "No interface has the frame's port and VLAN.") \
	X(OTHER_MAC, "other-mac", "The frame is addressed to another station.") \
	X(UNKNOWN_STATION, "unknown-station", "It needs a session, and a bridge must flood it.") \
	X(OVERSIZED, "oversized", "The packet is larger than its interface accepts.") \
	X(BAD_ADDRESS, "bad-address", "The source or destination is not one that may be routed.") \
	X(SOURCE_ROUTE, "source-route", "The packet asks to choose its own route.") \
	X(HEADER_CHAIN, "header-chain", "It has too many IPv6 extension headers.") \
	X(IP_OPTIONS, "ip-options", "It has IPv4 options, which its zone screens out.") \
	X(SPOOFED, "spoofed", "The route to its source leads out of another interface.") \
	X(LAND, "land", "Its source is its destination.") \
	X(SYN_FLOOD, "syn-flood", "It is a SYN in a flood, and cannot be given a cookie.") \
	X(UDP_FLOOD, "udp-flood", "Its destination has had all the UDP that a second allows.") \
	X(ICMP_FLOOD, "icmp-flood", "Its destination has had all the ICMP that a second allows.") \
	X(PORT_SCAN, "port-scan", "Its source is trying too many ports of its destination.") \
	X(ADDRESS_SWEEP, "address-sweep", "Its source is trying too many hosts.") \
	X(SOURCE_SESSIONS, "source-sessions", "Its source has all the sessions that it may.") \
	X(DESTINATION_SESSIONS, "destination-sessions", "Its server has all the sessions it may.") \
	X(XDP_FEED, "xdp-feed", "Its source is in one of its port's XDP feeds.") \
	X(XDP_UNPOLLED, "xdp-unpolled", "It came on an af_xdp queue that no core polls.") \
	X(HOST_DENIED, "host-denied", "It is for the firewall itself, which does not answer it.") \
	X(HOST_RATE, "host-rate", "The host has had all that its rate allows.") \
	X(NO_ROUTE, "no-route", "No route leads to the destination.") \
	X(DISCARD_ROUTE, "discard-route", "The route to the destination is a discard route.") \
	X(NO_RETURN_ROUTE, "no-return-route", "No route leads to the source through its zone.") \
	X(BLOCKED, "blocked", "Its source or destination is blocked.") \
	X(POLICY_DENY, "policy-deny", "A policy denies it.") \
	X(POLICY_REJECT, "policy-reject", "A policy rejects it.") \
	X(SIGN_IN_NEEDED, "sign-in-needed", "It is HTTP, and has been sent to the sign-in page.") \
	X(NAT_EXHAUSTED, "nat-exhausted", "Source NAT has no free address and port for it.") \
	X(SESSION_CLASH, "session-clash", "Its replies would look like those of another session.") \
	X(TABLE_FULL, "table-full", "The session table holds max-sessions.") \
	X(TENANT_SESSIONS, "tenant-sessions", "Its tenant has all the sessions that it may.") \
	X(TENANT_RATE, "tenant-rate", "Its tenant opens connections faster than it may.") \
	X(TCP_FLAGS, "tcp-flags", "No TCP sends this combination of flags.") \
	X(TCP_NO_SESSION, "tcp-no-session", "The segment has no session and is not a SYN.") \
	X(TCP_STATE, "tcp-state", "The segment does not fit the state of its connection.") \
	X(TCP_WINDOW, "tcp-window", "The sequence or acknowledgement is outside the window.") \
	X(TCP_OVERLAP, "tcp-overlap", "The segment contradicts one that has been inspected.") \
	X(IPS, "ips", "A rule drops it, or its session.") \
	X(FILTER, "filter", "Its domain or URL is blocked.") \
	X(GATEWAY, "gateway", \
	  "A gateway cannot translate it, or waits for the rest of its message.") \
	X(INSPECTION_OVERFLOW, "inspection-overflow", "It cannot be inspected, and fails closed.") \
	X(MIRRORED, "mirrored", "It is a copy from a mirror, and has been seen.") \
	X(TUNNEL_DOWN, "tunnel-down", "It is routed to a tunnel that has no key for it.") \
	X(TUNNEL_SELECTOR, "tunnel-selector", "Its tunnel's selectors do not cover it.") \
	X(ESP_UNKNOWN, "esp-unknown", "No tunnel has its SPI.") \
	X(ESP_REPLAYED, "esp-replayed", "Its sequence number has been seen, or is too old.") \
	X(ESP_FORGED, "esp-forged", "It has been changed, or was made with another key.") \
	X(ICMP_UNRELATED, "icmp-unrelated", "The ICMP error or reply belongs to no session.") \
	X(TTL_EXPIRED, "ttl-expired", "The TTL or hop limit ran out.") \
	X(TOO_BIG, "too-big", "It exceeds the next link's MTU and may not be fragmented.") \
	X(FRAGMENT_INVALID, "fragment-invalid", "Fragments overlap, disagree or are too many.") \
	X(FRAGMENT_TIMEOUT, "fragment-timeout", "The rest of the datagram did not come in time.") \
	X(FRAGMENT_EVICTED, "fragment-evicted", "Newer fragments needed the room.") \
	X(NEIGHBOR_UNREACHABLE, "neighbor-unreachable", "The next hop did not answer ARP or ND.") \
	X(NEIGHBOR_QUEUE_FULL, "neighbor-queue-full", "Too many packets wait for next hops.") \
	X(NEIGHBOR_TABLE_FULL, "neighbor-table-full", "There is no room for another next hop.") \
	X(NEW_FLOW_SHED, "new-flow-shed", "New flows come faster than a slow core opens them.") \
	X(QUEUE_FULL, "queue-full", "A queue between two cores is full.") \
	X(NO_BUFFER, "no-buffer", "No packet buffer is free.") \
	X(BANDWIDTH, "bandwidth", "Its share of a shaped interface is used up.") \
	X(STANDBY, "standby", "This member of a cluster is not the master.") \
	X(FROM_DISABLED_PORT, "from-disabled-port", "It arrived on a disabled port.") \
	X(PORT_DISABLED, "port-disabled", "The outgoing port is disabled.") \
	X(TRANSMIT_FULL, "transmit-full", "The outgoing port is down or cannot keep up.")

enum tp_drop {
	TP_PASS, /* No reason to drop. */
#define TP_DROP_CONSTANT(constant, name, text) TP_DROP_##constant,
	TP_DROP_REASONS(TP_DROP_CONSTANT)
#undef TP_DROP_CONSTANT
	TP_DROPS,
};

const char *tp_drop_name(enum tp_drop reason);
const char *tp_drop_text(enum tp_drop reason);
