#include "control/methods.h"

#include "control/commit.h"
#include "control/console/tokens.h"
#include "control/lists/blocks.h"
#include "control/lists/feeds.h"
#include "control/relay.h"
#include "control/reports.h"
#include "control/revisions.h"
#include "control/tenants/reports.h"
#include "control/users/accounts.h"
#include "control/users/sign_in_methods.h"

#define REQUIRED(name, type, summary) \
	{ \
		name, TP_TYPE_##type, true, summary \
	}
#define OPTIONAL(name, type, summary) \
	{ \
		name, TP_TYPE_##type, false, summary \
	}

#define INSTANT(handler) .access = TP_RPC_READER, .handle = (handler), .is_instant = true
#define READ(handler) .access = TP_RPC_READER, .handle = (handler)
#define WRITE(handler) .access = TP_RPC_ADMIN, .handle = (handler)
#define CHANGE(kind) WRITE(tp_handle_change), .is_change = true, .change = TP_CHANGE_##kind
#define RELAY(role, timeout) .access = TP_RPC_##role, .handle = tp_relay, .timeout_ms = (timeout)
/* The handler must keep to the request's tenant. */
#define TENANTS(handler) .handle_for_tenant = (handler)

/* The data plane answers one call at a time, so even a short one may wait for a commit. */
enum {
	GLANCE_MS = 3000, /* For what is of use without its answer too. */
	LOOKUP_MS = 10000,
	WALK_MS = 30000, /* For a method that visits every session. */
	VERIFY_MS = 60000, /* The data plane gives up sooner, and says why. */
	COMPILE_MS = 90000,
};

static const struct tp_parameter any_change[] = {
	OPTIONAL("comment", TEXT, "Why, for the history."),
	OPTIONAL("based-on", ORDINAL, "Fail unless this is still the newest revision."),
	OPTIONAL("confirm", TEXT, "Roll back unless confirmed within this time: 30s, 5m, 1h."),
	OPTIONAL("preview", FLAG, "Only tell what would happen."),
	{0},
};

static const struct tp_parameter commit[] = {
	REQUIRED("config", OBJECT, "The whole configuration."),
	{0},
};

static const struct tp_parameter set[] = {
	REQUIRED("path", TEXT, "A place in the configuration, such as policies/web/source."),
	REQUIRED("value", ANY, "The new value."),
	{0},
};

static const struct tp_parameter removal[] = {
	REQUIRED("path", TEXT, "A place in the configuration, such as policies/web/source."),
	{0},
};

static const struct tp_parameter insert[] = {
	REQUIRED("path", TEXT, "A place in the configuration, such as policies/web/source."),
	REQUIRED("value", ANY, "The new entry."),
	OPTIONAL("before", TEXT, "The entry in front of which it goes."),
	OPTIONAL("after", TEXT, "The entry behind which it goes."),
	{0},
};

static const struct tp_parameter move[] = {
	REQUIRED("path", TEXT, "A place in the configuration, such as policies/web/source."),
	OPTIONAL("before", TEXT, "The entry in front of which it goes."),
	OPTIONAL("after", TEXT, "The entry behind which it goes."),
	{0},
};

static const struct tp_parameter rollback[] = {
	OPTIONAL("to", ORDINAL, "The revision to restore. By default the last commit is undone."),
	{0},
};

static const struct tp_parameter confirmation[] = {
	OPTIONAL("revision", ORDINAL, "Fail unless this is the revision that waits."),
	{0},
};

static const struct tp_parameter get[] = {
	OPTIONAL("revision", ORDINAL, "By default the newest."),
	OPTIONAL("path", TEXT, "Only this part."),
	{0},
};

static const struct tp_parameter history[] = {
	OPTIONAL("limit", ORDINAL, "The most revisions to list."),
	{0},
};

static const struct tp_parameter diff[] = {
	OPTIONAL("from", ORDINAL, "By default the revision before the other side."),
	OPTIONAL("to", ORDINAL, "By default the newest revision."),
	OPTIONAL("config", OBJECT, "Takes the place of `to`. For administrators."),
	{0},
};

static const struct tp_parameter session_filter[] = {
	OPTIONAL("source", TEXT, "An address or a prefix."),
	OPTIONAL("destination", TEXT, "An address or a prefix."),
	OPTIONAL("source-port", NUMBER, "The client's port."),
	OPTIONAL("destination-port", NUMBER, "The server's port."),
	OPTIONAL("protocol", TEXT_OR_NUMBER, "Such as tcp, or 47."),
	OPTIONAL("policy", TEXT, "The policy that permits it."),
	OPTIONAL("zone", TEXT, "A zone on either side."),
	OPTIONAL("interface", TEXT, "An interface on either side."),
	OPTIONAL("user", TEXT, "Who has its client's address."),
	OPTIONAL("express", FLAG, "Whether it takes the express path."),
	OPTIONAL("id", NUMBER, "One session."),
	{0},
};

static const struct tp_parameter page[] = {
	OPTIONAL("cursor", NUMBER, "From the page before."),
	OPTIONAL("limit", ORDINAL, "The most sessions on the page."),
	{0},
};

static const struct tp_parameter ranking[] = {
	OPTIONAL("by", TEXT, "source, destination, service, policy or application."),
	OPTIONAL("sort", TEXT, "bytes, packets or sessions."),
	OPTIONAL("limit", ORDINAL, "The most talkers to list."),
	{0},
};

static const struct tp_parameter clearing[] = {
	OPTIONAL("all", FLAG, "Must be true if there is no filter."),
	{0},
};

static const struct tp_parameter route_filter[] = {
	OPTIONAL("router", TEXT, "Only those of this router."),
	OPTIONAL("prefix", TEXT, "Only those within this prefix."),
	OPTIONAL("limit", ORDINAL, "The most learned routes to list: 1000, and at most 100000."),
	{0},
};

static const struct tp_parameter tunnel[] = {
	REQUIRED("tunnel", TEXT, "The tunnel's name."),
	OPTIONAL("rewind", FLAG, "Accept a manual peer's sequence numbers from 1 on."),
	{0},
};

static const struct tp_parameter tunnel_filter[] = {
	OPTIONAL("tunnel", TEXT, "Only this tunnel, with its security associations."),
	{0},
};

static const struct tp_parameter packet[] = {
	REQUIRED("protocol", TEXT_OR_NUMBER, "Such as tcp, or 47."),
	REQUIRED("source", TEXT, "An address."),
	REQUIRED("destination", TEXT, "An address."),
	OPTIONAL("source-port", NUMBER, "The client's port."),
	OPTIONAL("destination-port", NUMBER, "Needed for TCP and UDP."),
	OPTIONAL("interface", TEXT, "Where the packet arrives."),
	OPTIONAL("to-interface", TEXT, "On a bridge, the member that its destination is behind."),
	OPTIONAL("application", TEXT, "What the flow turns out to be."),
	OPTIONAL("url", TEXT, "What it asks for, for the filter's verdict."),
	OPTIONAL("at", TEXT, "The time to ask the schedules about, as in RFC 3339."),
	OPTIONAL("dscp", TEXT_OR_NUMBER, "Such as ef, or 46."),
	OPTIONAL("user", TEXT, "Who to suppose at the source."),
	OPTIONAL("groups", TEXT, "That person's groups, with commas between."),
	{0},
};

static const struct tp_parameter recent_drops[] = {
	OPTIONAL("reason", TEXT, "Only packets that were dropped for this reason."),
	OPTIONAL("limit", ORDINAL, "The most packets to list."),
	{0},
};

static const struct tp_parameter new_capture[] = {
	OPTIONAL("interface", TEXT, "Only this interface."),
	OPTIONAL("filter", TEXT, "As for tcpdump."),
	OPTIONAL("snap-length", ORDINAL, "The most bytes of each packet."),
	{0},
};

static const struct tp_parameter capture[] = {
	REQUIRED("capture", NUMBER, "What capture.start returned."),
	{0},
};

static const struct tp_parameter block[] = {
	REQUIRED("address", TEXT, "An address or a prefix."),
	{0},
};

static const struct tp_parameter block_time[] = {
	OPTIONAL("for", TEXT, "Such as 30s, 5m, 1h or 7d. By default until it is removed."),
	{0},
};

static const struct tp_parameter feed[] = {
	REQUIRED("name", TEXT, "A feed that the configuration declares."),
	{0},
};

static const struct tp_parameter feed_filter[] = {
	OPTIONAL("name", TEXT, "Only this feed."),
	{0},
};

static const struct tp_parameter feed_entries[] = {
	REQUIRED("entries", LIST, "Addresses, prefixes and ranges."),
	{0},
};

static const struct tp_parameter feed_upload[] = {
	REQUIRED("upload", TEXT, "What feeds.upload returned."),
	{0},
};

static const struct tp_parameter feed_refresh[] = {
	OPTIONAL("forget-edits", FLAG, "Drop what feeds.add and feeds.remove have done."),
	{0},
};

static const struct tp_parameter sign_in[] = {
	OPTIONAL("address", TEXT, "One address."),
	OPTIONAL("user", TEXT, "A user's name."),
	{0},
};

static const struct tp_parameter new_sign_in[] = {
	OPTIONAL("groups", LIST, "The user's groups."),
	OPTIONAL("for", TEXT, "Such as 30m or 8h. By default users.lifetime."),
	OPTIONAL("sign-ins", LIST, "In place of the others: many objects that have them."),
	{0},
};

static const struct tp_parameter user_filter[] = {
	OPTIONAL("user", TEXT, "Only this user."),
	OPTIONAL("group", TEXT, "Only members of this group."),
	OPTIONAL("limit", ORDINAL, "The most to list."),
	{0},
};

static const struct tp_parameter sign_in_filter[] = {
	OPTIONAL("address", TEXT, "An address or a prefix."),
	OPTIONAL("source", TEXT, "local, radius, ldap or socket."),
	{0},
};

static const struct tp_parameter new_accounts[] = {
	REQUIRED("accounts", LIST, "Objects with user, and password-hash or groups or both."),
	OPTIONAL("replace", FLAG, "Remove all other accounts."),
	{0},
};

static const struct tp_parameter old_accounts[] = {
	REQUIRED("users", LIST, "Their names."),
	{0},
};

static const struct tp_parameter token[] = {
	REQUIRED("name", TEXT, "The token's name."),
	{0},
};

static const struct tp_parameter new_token[] = {
	OPTIONAL("role", TEXT, "reader, unless it is admin."),
	OPTIONAL("for", TEXT, "Such as 12h or 90d. By default until it is removed."),
	{0},
};

static const struct tp_parameter samples[] = {
	OPTIONAL("after", NUMBER, "Only those with a higher serial."),
	{0},
};

const struct tp_method tp_methods[] = {
	{"accounts.list", "The local accounts.", {.own = user_filter}, READ(tp_list_accounts)},
	{"accounts.remove",
	 "Removes local accounts, and signs their users out.",
	 {.own = old_accounts},
	 WRITE(tp_remove_accounts)},
	{"accounts.set",
	 "Adds or changes local accounts.",
	 {.own = new_accounts},
	 WRITE(tp_set_accounts)},
	{"bandwidth.list", "Shaped interfaces and policies, with their traffic.",
	 RELAY(READER, LOOKUP_MS), TENANTS(tp_relay)},
	{"blocks.add",
	 "Bars an address, and ends its sessions.",
	 {block, block_time},
	 WRITE(tp_add_block)},
	{"blocks.list", "The blocks that are in force.", READ(tp_list_blocks)},
	{"blocks.remove", "Lifts a block.", {.own = block}, WRITE(tp_remove_block)},
	{"capture.read",
	 "The packets captured since the last call.",
	 {.own = capture},
	 RELAY(ADMIN, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"capture.start",
	 "Starts to capture packets.",
	 {.own = new_capture},
	 RELAY(ADMIN, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"capture.stop",
	 "Ends a capture.",
	 {.own = capture},
	 RELAY(ADMIN, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"cluster.failover", "Makes the standby the master.", RELAY(ADMIN, WALK_MS)},
	{"cluster.get", "The cluster's members, paths and replication.", .access = TP_RPC_READER,
	 .handle = tp_relay_cluster, .timeout_ms = LOOKUP_MS},
	{"cluster.verify", "Compares the members' sessions.", RELAY(ADMIN, VERIFY_MS)},
	{"config.commit",
	 "Replaces the configuration.",
	 {commit, any_change},
	 CHANGE(COMMIT),
	 TENANTS(tp_handle_change)},
	{"config.confirm",
	 "Keeps the revision that waits for its confirmation.",
	 {.own = confirmation},
	 CHANGE(CONFIRM),
	 TENANTS(tp_handle_change)},
	{"config.delete",
	 "Removes a part of the configuration.",
	 {removal, any_change},
	 CHANGE(DELETE),
	 TENANTS(tp_handle_change)},
	{"config.diff",
	 "What differs between two configurations.",
	 {.own = diff},
	 READ(tp_diff_revisions),
	 TENANTS(tp_diff_revisions)},
	{"config.get",
	 "A revision of the configuration, or a part of it.",
	 {.own = get},
	 READ(tp_get_revision),
	 TENANTS(tp_get_revision)},
	{"config.history",
	 "The revisions, newest first.",
	 {.own = history},
	 READ(tp_list_revisions),
	 TENANTS(tp_list_revisions)},
	{"config.insert",
	 "Adds an entry to a list.",
	 {insert, any_change},
	 CHANGE(INSERT),
	 TENANTS(tp_handle_change)},
	{"config.move",
	 "Moves an entry within its list.",
	 {move, any_change},
	 CHANGE(MOVE),
	 TENANTS(tp_handle_change)},
	{"config.rollback",
	 "Restores an earlier revision, as a new one.",
	 {rollback, any_change},
	 CHANGE(ROLLBACK),
	 TENANTS(tp_handle_change)},
	{"config.schema", "The configuration's JSON Schema.", READ(tp_get_schema),
	 TENANTS(tp_get_schema)},
	{"config.set",
	 "Sets a part of the configuration.",
	 {set, any_change},
	 CHANGE(SET),
	 TENANTS(tp_handle_change)},
	{"cores.list", "The cores, with their useful work.", INSTANT(tp_report_cores)},
	{"countries.get", "The country database in force.", RELAY(READER, LOOKUP_MS)},
	{"countries.reload", "Reads the country database again.", RELAY(ADMIN, WALK_MS)},
	{"dataplane.restart", "Restarts the data plane, which keeps its sessions.",
	 WRITE(tp_relay_between_changes), .timeout_ms = WALK_MS},
	{"drops.list", "Dropped packets, by reason.", INSTANT(tp_report_drops), TENANTS(tp_relay),
	 .timeout_ms = LOOKUP_MS},
	{"drops.recent",
	 "The latest dropped packets, with their bytes.",
	 {.own = recent_drops},
	 RELAY(ADMIN, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"events.recent", "The latest alerts, and the latest denials that were logged.",
	 INSTANT(tp_report_events)},
	{"feeds.add", "Adds entries to a feed.", {feed, feed_entries}, WRITE(tp_add_to_feed)},
	{"feeds.list",
	 "The feeds, with their sizes and errors.",
	 {.own = feed_filter},
	 INSTANT(tp_list_feeds)},
	{"feeds.load",
	 "Replaces a feed's set with an uploaded list.",
	 {feed, feed_upload},
	 WRITE(tp_load_feed)},
	{"feeds.refresh",
	 "Reads a feed's file or URL now.",
	 {feed, feed_refresh},
	 WRITE(tp_refresh_feed)},
	{"feeds.remove",
	 "Removes entries from a feed.",
	 {feed, feed_entries},
	 WRITE(tp_remove_from_feed)},
	{"feeds.upload",
	 "Makes a file to write a list to, for feeds.load.",
	 {.own = feed},
	 WRITE(tp_start_upload)},
	{"gateways.list", "The connections that gateways expect.", RELAY(READER, WALK_MS),
	 TENANTS(tp_relay)},
	{"host.get", "The taps, and what passes to and from the host.", RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"interfaces.list", "Interfaces, with their links and traffic.", RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"neighbors.list", "Neighbours and their MAC addresses.", RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"packet.explain",
	 "What would become of a packet, step by step.",
	 {.own = packet},
	 RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"policies.list", "Policies, with their hits.", RELAY(READER, WALK_MS), TENANTS(tp_relay)},
	{"policies.shadowed", "The rules that an earlier one covers.", RELAY(READER, WALK_MS),
	 TENANTS(tp_relay)},
	{"pools.list", "NAT pools, with their use.", RELAY(READER, WALK_MS), TENANTS(tp_relay)},
	{"samples.list",
	 "The traffic of each second of the last hour, while the console is on.",
	 {.own = samples},
	 INSTANT(tp_report_samples)},
	{"schedules.list", "Schedules, with when each next begins or ends.",
	 RELAY(READER, LOOKUP_MS), TENANTS(tp_relay)},
	{"screens.list", "Each zone's screens, with their counts.", RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"ports.list", "Ports, with their devices and counters.", READ(tp_relay_redacted),
	 .timeout_ms = LOOKUP_MS},
	{"routes.list",
	 "The routes of each router.",
	 {.own = route_filter},
	 RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"rpc.discover", "These methods, as an OpenRPC document.", INSTANT(tp_report_methods),
	 TENANTS(tp_report_methods)},
	{"rules.get", "The intrusion rules in force.", RELAY(READER, LOOKUP_MS)},
	{"rules.reload", "Reads the files of intrusion rules again.",
	 WRITE(tp_relay_between_changes), .timeout_ms = COMPILE_MS},
	{"sessions.clear",
	 "Ends the sessions that match.",
	 {clearing, session_filter},
	 RELAY(ADMIN, WALK_MS),
	 TENANTS(tp_relay)},
	{"sessions.list",
	 "One page of the session table.",
	 {page, session_filter},
	 RELAY(READER, WALK_MS),
	 TENANTS(tp_relay)},
	{"sessions.top",
	 "The largest talkers.",
	 {ranking, session_filter},
	 RELAY(READER, WALK_MS),
	 TENANTS(tp_relay)},
	{"sign-ins.add",
	 "Binds addresses to users.",
	 {sign_in, new_sign_in},
	 WRITE(tp_add_sign_ins)},
	{"sign-ins.list",
	 "Who is signed in, and where.",
	 {sign_in_filter, user_filter},
	 READ(tp_list_sign_ins)},
	{"sign-ins.remove",
	 "Signs out an address or a user, and ends their sessions.",
	 {.own = sign_in},
	 WRITE(tp_remove_sign_ins)},
	{"stations.list", "The MAC addresses that bridges know.", RELAY(READER, LOOKUP_MS),
	 TENANTS(tp_relay)},
	{"status.get", "The state and counters of both daemons.", INSTANT(tp_report_status),
	 TENANTS(tp_report_tenant_status), .timeout_ms = GLANCE_MS},
	{"tenants.list", "Tenants, with their quotas and counters.", READ(tp_report_tenants),
	 TENANTS(tp_report_tenants), .timeout_ms = LOOKUP_MS},
	{"tokens.add",
	 "Makes a token for the methods over HTTPS, and tells it once.",
	 {token, new_token},
	 WRITE(tp_add_token)},
	{"tokens.list", "The tokens' names and roles.", WRITE(tp_list_tokens)},
	{"tokens.remove", "Revokes a token.", {.own = token}, WRITE(tp_remove_token)},
	{"tunnels.clear", "Has a tunnel start afresh.", {.own = tunnel}, RELAY(ADMIN, LOOKUP_MS)},
	{"tunnels.list",
	 "Tunnels, with their states and counters.",
	 {.own = tunnel_filter},
	 RELAY(READER, WALK_MS)},
	{0},
};
