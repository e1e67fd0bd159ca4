#include "cli/options.h"

#include "ipc/state_dir.h"

const struct tp_option tp_common_options[] = {
	{"--state-dir", "DIR",
	 .summary = "The firewall's folder; " TP_DEFAULT_STATE_DIR " unless given."},
	{"--json", NULL, .summary = "Print JSON."},
	{"--help", NULL, .summary = "Print this help."},
	{0},
};

const struct tp_option tp_view_options[] = {
	{"--tenant", "TENANT", "Act as this tenant, in its own names.", .is_parameter = true},
	{0},
};

const struct tp_option tp_replay_options[] = {
	{"--out", "CAPTURE", .summary = "Write the packets that leave the firewall to this file."},
	{"--events", "FILE", .summary = "Write the events that the policies log to this file."},
	{"--ignore-checksums", NULL,
	 .summary = "Accept wrong checksums, which offloading leaves behind."},
	{0},
};

const struct tp_option tp_doctor_options[] = {
	{"--root", "DIR", .summary = "Check the host whose files are copied under DIR."},
	{0},
};

const struct tp_option tp_help_options[] = {
	{"--man", NULL, .summary = "Print the manual page, as roff."},
	{0},
};

const struct tp_option tp_change_options[] = {
	{"--preview", NULL, "Change nothing; show what would happen.", .is_parameter = true},
	{"--confirm", "DURATION", "Roll back unless confirmed in time: 30s, 5m, 1h.",
	 .type = TP_OPTION_DURATION, .is_parameter = true},
	{"--comment", "TEXT", "Keep this in the history.", .is_parameter = true},
	{"--based-on", "REVISION", "Fail unless this is still the newest revision.",
	 .type = TP_OPTION_COUNT, .is_parameter = true},
	{0},
};

const struct tp_option tp_position_options[] = {
	{"--before", "NAME", "Put it before this item.", .is_parameter = true},
	{"--after", "NAME", "Put it after this item.", .is_parameter = true},
	{0},
};

const struct tp_option tp_rollback_options[] = {
	{"--to", "REVISION", "Go back to this revision.", .type = TP_OPTION_COUNT,
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_history_options[] = {
	{"--limit", "N", "List only the newest N.", .type = TP_OPTION_COUNT, .is_parameter = true},
	{0},
};

const struct tp_option tp_show_config_options[] = {
	{"--revision", "REVISION", "Show this revision, not the newest.", .type = TP_OPTION_COUNT,
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_refresh_options[] = {
	{"--forget-edits", NULL, "Drop what was added and removed by command.",
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_block_options[] = {
	{"--for", "DURATION", "Lift it after this long: 30s, 5m, 1h, 7d.",
	 .type = TP_OPTION_DURATION, .is_parameter = true},
	{0},
};

const struct tp_option tp_sign_in_options[] = {
	{"--groups", "GROUPS", .summary = "The user's groups, with commas between them."},
	{"--for", "DURATION", "How long it lasts, in place of users.lifetime: 30m, 8h.",
	 .type = TP_OPTION_DURATION, .is_parameter = true},
	{0},
};

const struct tp_option tp_sign_out_options[] = {
	{"--address", "ADDRESS", "Only at this address.", .is_parameter = true},
	{0},
};

const struct tp_option tp_user_filters[] = {
	{"--user", "USER", "Only this user.", .is_parameter = true},
	{"--group", "GROUP", "Only members of this group.", .is_parameter = true},
	{"--limit", "N", "At most so many.", .type = TP_OPTION_COUNT, .is_parameter = true},
	{0},
};

const struct tp_option tp_sign_in_filters[] = {
	{"--address", "PREFIX", "Only within this address or prefix.", .is_parameter = true},
	{"--source", "local|radius|ldap|socket", "Only those that it vouched for.",
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_account_options[] = {
	{"--groups", "GROUPS", .summary = "Its groups from now on, with commas between them."},
	{"--keep-password", .summary = "Ask for no password."},
	{0},
};

const struct tp_option tp_import_options[] = {
	{"--replace", NULL, "Remove the accounts that FILE lacks.", .is_parameter = true},
	{0},
};

const struct tp_option tp_rules_options[] = {
	{"--config", "CONFIG", .summary = "Take variables and choices from this configuration."},
	{0},
};

const struct tp_option tp_session_filters[] = {
	{"--source", "PREFIX", "Only from this address or prefix.", .is_parameter = true},
	{"--destination", "PREFIX", "Only to this address or prefix.", .is_parameter = true},
	{"--source-port", "PORT", "Only from this port.", .type = TP_OPTION_NUMBER,
	 .is_parameter = true},
	{"--destination-port", "PORT", "Only to this port.", .type = TP_OPTION_NUMBER,
	 .is_parameter = true},
	{"--protocol", "PROTOCOL", "Only tcp, udp, icmp, icmpv6 or this number.",
	 .is_parameter = true},
	{"--policy", "POLICY", "Only those that this policy permits.", .is_parameter = true},
	{"--zone", "ZONE", "Only from or to this zone.", .is_parameter = true},
	{"--interface", "INTERFACE", "Only through this interface.", .is_parameter = true},
	{"--user", "USER", "Only those of this user's addresses.", .is_parameter = true},
	{"--id", "ID", "Only the one with this id.", .type = TP_OPTION_NUMBER,
	 .is_parameter = true},
	{"--express", "yes|no", "Only those that are express, or are not.", .is_parameter = true},
	{0},
};

const struct tp_option tp_listing_options[] = {
	{"--limit", "N", "List at most N.", .type = TP_OPTION_COUNT, .is_parameter = true},
	{"--by", "source|destination|service|policy|application", "Rank totals by this.",
	 .is_parameter = true},
	{"--sort", "bytes|packets|sessions", "What --by ranks; bytes unless given.",
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_routes_options[] = {
	{"--router", "ROUTER", "Only those of this router.", .is_parameter = true},
	{"--prefix", "PREFIX", "Only those within this prefix.", .is_parameter = true},
	{"--limit", "N", "List at most N learned routes; 1000 unless given.",
	 .type = TP_OPTION_COUNT, .is_parameter = true},
	{0},
};

const struct tp_option tp_clear_options[] = {
	{"--all", NULL, "End every session.", .is_parameter = true},
	{0},
};

const struct tp_option tp_drops_options[] = {
	{"--recent", NULL, .summary = "List the latest dropped packets."},
	{"--reason", "REASON", "List only those dropped for this reason.", .is_parameter = true},
	{"--limit", "N", "List the latest N; 50 unless given.", .type = TP_OPTION_COUNT,
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_explain_options[] = {
	{"--interface", "INTERFACE", "Where it arrives, if not where its source is.",
	 .is_parameter = true},
	{"--to-interface", "INTERFACE", "On a bridge, the member that its destination is behind.",
	 .is_parameter = true},
	{"--application", "APPLICATION", "What the flow turns out to be: ssh, or tls/youtube.",
	 .is_parameter = true},
	{"--url", "URL", "What it asks for, or only the name: gives the filter's verdict.",
	 .is_parameter = true},
	{"--at", "TIME", "Look ahead to a time, such as \"2027-03-01 18:00\".",
	 .is_parameter = true},
	{"--dscp", "DSCP", "The packet's: ef, or 46.", .is_parameter = true},
	{"--user", "USER", "Suppose that this person has the source.", .is_parameter = true},
	{"--groups", "GROUPS", "And is in these, with commas between.", .is_parameter = true},
	{"--config", "FILE", .summary = "Ask this configuration; no firewall need run."},
	{0},
};

const struct tp_option tp_capture_options[] = {
	{"--out", "FILE", "Write pcapng here; - is standard output.", .alias = "-w"},
	{"--interface", "INTERFACE", "Only packets on this interface.", .is_parameter = true},
	{"--count", "N", "End after N packets.", .type = TP_OPTION_COUNT},
	{"--duration", "DURATION", "End after this long: 10s, 5m, 1h.", .type = TP_OPTION_DURATION},
	{"--snap-length", "N", "Keep only the first N bytes of a packet.", .type = TP_OPTION_COUNT,
	 .is_parameter = true},
	{"--drops", NULL, .summary = "Take the latest dropped packets, with their reasons."},
	{0},
};

const struct tp_option tp_top_options[] = {
	{"--count", "N", "End after N views.", .type = TP_OPTION_COUNT},
	{"--interval", "DURATION", "The time between views; 1s unless given.",
	 .type = TP_OPTION_DURATION},
	{0},
};

const struct tp_option tp_bundle_options[] = {
	{"--out", "FILE", .summary = "Write here; - is standard output."},
	{0},
};

const struct tp_option tp_clear_tunnel_options[] = {
	{"--rewind", NULL, "Accept a manual peer's sequence numbers from 1 on.",
	 .is_parameter = true},
	{0},
};

const struct tp_option tp_junos_options[] = {
	{"--port", "NAME=DEVICE",
	 .summary = "The device for one of the SRX's ports. Others become taps.",
	 .is_repeated = true},
	{0},
};

const struct tp_option tp_token_options[] = {
	{"--role", "reader|admin", "What it may do; reader unless given.", .is_parameter = true},
	{"--for", "DURATION", "How long it lasts, if not until it is removed: 12h, 90d.",
	 .type = TP_OPTION_DURATION, .is_parameter = true},
	{0},
};
