#include "cli/commands.h"

#include "base/heap.h"
#include "cli/options.h"

#include <string.h>

const struct tp_command tp_commands[] = {
	{
		.name = "run",
		.summary = "Run the firewall, with CONFIG or the newest revision.",
		.run = tp_command_run,
		.operands = {"[CONFIG]"},
	},
	{
		.name = "check",
		.summary = "Validate a configuration file.",
		.run = tp_command_check,
		.operands = {"CONFIG"},
	},
	{
		.name = "import junos",
		.summary = "Translate a Juniper SRX's configuration.",
		.details = "It prints the configuration on standard output, and a report on "
			   "standard error. "
			   "The exit status is 3 if something that affects security was not "
			   "carried over.",
		.run = tp_command_import_junos,
		.operands = {"FILE"},
		.options = {tp_junos_options},
	},
	{
		.name = "doctor",
		.summary = "Check the host, and say how to mend what is wrong.",
		.details =
			"It checks for CONFIG, or the newest revision, or else for any supported "
			"card. It changes nothing, and fails only if the firewall would not run.",
		.run = tp_command_doctor,
		.operands = {"[CONFIG]"},
		.options = {tp_doctor_options},
	},
	{
		.name = "schema",
		.summary = "Print the configuration's JSON Schema, for editors.",
		.run = tp_command_schema,
		.has_views = true,
	},
	{
		.name = "replay",
		.summary = "Run a pcap or pcapng file through the pipeline.",
		.run = tp_command_replay,
		.operands = {"CONFIG", "CAPTURE"},
		.options = {tp_replay_options},
	},
	{
		.name = "commit",
		.summary = "Make FILE the configuration, whole or not at all.",
		.details = "Sessions that it no longer permits end. Settings that need a restart "
			   "are named.",
		.run = tp_command_commit,
		.has_views = true,
		.operands = {"FILE"},
		.options = {tp_change_options},
	},
	{
		.name = "confirm",
		.summary = "Keep a change that was made with --confirm.",
		.run = tp_command_confirm,
		.has_views = true,
	},
	{
		.name = "rollback",
		.summary = "Undo the last commit, as a new revision.",
		.run = tp_command_rollback,
		.has_views = true,
		.options = {tp_rollback_options, tp_change_options},
	},
	{
		.name = "set",
		.summary = "Commit a new value at PATH.",
		.details = "A path uses names, as in policies/web/source. A value is JSON if it "
			   "parses as such, and otherwise text. Several values make a list.",
		.run = tp_command_set,
		.has_views = true,
		.operands = {"PATH", "VALUE..."},
		.options = {tp_change_options},
	},
	{
		.name = "delete",
		.summary = "Commit the removal of what is at PATH.",
		.run = tp_command_delete,
		.has_views = true,
		.operands = {"PATH"},
		.options = {tp_change_options},
	},
	{
		.name = "insert",
		.summary = "Commit a new item in the list at PATH.",
		.details = "It goes last unless --before or --after names another item.",
		.run = tp_command_insert,
		.has_views = true,
		.operands = {"PATH", "VALUE"},
		.options = {tp_position_options, tp_change_options},
	},
	{
		.name = "move",
		.summary = "Commit a new place in its list for the item at PATH.",
		.run = tp_command_move,
		.has_views = true,
		.operands = {"PATH"},
		.options = {tp_position_options, tp_change_options},
	},
	{
		.name = "edit",
		.summary = "Edit the configuration, or a part, and commit it.",
		.details = "The editor is $VISUAL, $EDITOR or vi. The commit fails if another "
			   "came first. Work that is not committed stays in a file, which is "
			   "named.",
		.run = tp_command_edit,
		.has_views = true,
		.operands = {"[PATH]"},
		.options = {tp_change_options},
	},
	{
		.name = "history",
		.summary = "List the revisions: who, when and why.",
		.run = tp_command_history,
		.has_views = true,
		.options = {tp_history_options},
	},
	{
		.name = "diff",
		.summary = "Show what differs between two configurations.",
		.details = "Alone, it shows the last commit. FROM and TO are revisions, and TO is"
			   " the newest unless given. With FILE, it shows what a commit of that "
			   "file would change.",
		.run = tp_command_diff,
		.has_views = true,
		.operands = {"[FROM|FILE]", "[TO]"},
	},
	{
		.name = "feed load",
		.summary = "Replace a feed's set with the list in FILE.",
		.details = "FILE may be gzip, and - is standard input. Earlier additions and "
			   "removals are forgotten. Sessions that are now denied end. A file that "
			   "is empty or no list changes nothing.",
		.run = tp_command_feed_load,
		.operands = {"FEED", "FILE"},
	},
	{
		.name = "feed add",
		.summary = "Add addresses, prefixes or ranges to a feed.",
		.details = "They stay in the feed when it is refreshed.",
		.run = tp_command_feed_add,
		.operands = {"FEED", "ENTRY..."},
	},
	{
		.name = "feed remove",
		.summary = "Take addresses, prefixes or ranges out of a feed.",
		.details = "They stay out of the feed when it is refreshed.",
		.run = tp_command_feed_remove,
		.operands = {"FEED", "ENTRY..."},
	},
	{
		.name = "feed refresh",
		.summary = "Read a feed's file or URL now.",
		.run = tp_command_feed_refresh,
		.operands = {"FEED"},
		.options = {tp_refresh_options},
	},
	{
		.name = "block",
		.summary = "Bar an address or a prefix, and end its sessions.",
		.details = "It needs no policy and no commit, and outlasts a restart. A second "
			   "block of the same address takes the place of the first.",
		.run = tp_command_block,
		.operands = {"ADDRESS"},
		.options = {tp_block_options},
	},
	{
		.name = "unblock",
		.summary = "Lift a block.",
		.run = tp_command_unblock,
		.operands = {"BLOCK"},
	},
	{
		.name = "user sign-in",
		.summary = "Bind an address to a user, without a password.",
		.run = tp_command_user_sign_in,
		.operands = {"USER", "ADDRESS"},
		.options = {tp_sign_in_options},
	},
	{
		.name = "user sign-out",
		.summary = "Sign out a user or an address, and end their sessions.",
		.run = tp_command_user_sign_out,
		.operands = {"[USER]"},
		.options = {tp_sign_out_options},
	},
	{
		.name = "account set",
		.summary = "Add or change a local account.",
		.details = "It asks for the password, or reads it as one line of standard input.",
		.run = tp_command_account_set,
		.operands = {"USER"},
		.options = {tp_account_options},
	},
	{
		.name = "account remove",
		.summary = "Remove local accounts, and sign their users out.",
		.run = tp_command_account_remove,
		.operands = {"USER..."},
	},
	{
		.name = "account import",
		.summary = "Add or change the local accounts in a CSV file.",
		.details = "Its header names the columns: user, password or password-hash, and "
			   "groups. A file with any error changes nothing.",
		.run = tp_command_account_import,
		.operands = {"FILE"},
		.options = {tp_import_options},
	},
	{
		.name = "token add",
		.summary = "Make a token for the methods over HTTPS, and print it once.",
		.run = tp_command_token_add,
		.operands = {"NAME"},
		.options = {tp_token_options},
	},
	{
		.name = "token remove",
		.summary = "Revoke a token.",
		.run = tp_command_token_remove,
		.operands = {"NAME"},
	},
	{
		.name = "rules check",
		.summary = "Count the rules that load, and say why others do not.",
		.details = "It needs no running firewall, and fails only if a file cannot be read.",
		.run = tp_command_rules_check,
		.operands = {"FILE..."},
		.options = {tp_rules_options},
	},
	{
		.name = "rules reload",
		.summary = "Read the configured rule files again.",
		.details = "The old rules stay in force while the new ones compile, which can take "
			   "a minute.",
		.run = tp_command_rules_reload,
	},
	{
		.name = "cluster failover",
		.summary = "Make the standby the master, keeping the sessions.",
		.details = "It works on either member, and fails if the standby is not ready.",
		.run = tp_command_cluster_failover,
	},
	{
		.name = "cluster verify",
		.summary = "Compare the sessions of the two members.",
		.details = "It works on either member, and fails if any session differs.",
		.run = tp_command_cluster_verify,
	},
	{
		.name = "restart",
		.summary = "Restart the data plane, keeping the sessions.",
		.details = "A master with a ready standby hands over first. Otherwise the sessions "
			   "are saved, "
			   "and nothing is forwarded until the new data plane has taken them up. "
			   "That is the turnpike-dp which is installed now.",
		.run = tp_command_restart,
	},
	{
		.name = "status",
		.summary = "Show the state and counters of both daemons.",
		.run = tp_command_status,
		.has_views = true,
	},
	{
		.name = "show sessions",
		.summary = "List the open sessions, or rank their totals.",
		.details = "Packets and bytes read to server/to client. EXPRESS gives the "
			   "directions that take the express path, and why the others do not.",
		.run = tp_command_show_sessions,
		.has_views = true,
		.options = {tp_session_filters, tp_listing_options},
	},
	{
		.name = "show policies",
		.summary = "List the policies and their hits.",
		.run = tp_command_show_policies,
		.has_views = true,
	},
	{
		.name = "show feeds",
		.summary = "List the feeds, their age and their errors.",
		.details = "With FEED, it also lists that feed's skipped lines and edits.",
		.run = tp_command_show_feeds,
		.operands = {"[FEED]"},
	},
	{
		.name = "show blocks",
		.summary = "List the blocked addresses.",
		.run = tp_command_show_blocks,
	},
	{
		.name = "show users",
		.summary = "List who is signed in, and where.",
		.run = tp_command_show_users,
		.options = {tp_user_filters, tp_sign_in_filters},
	},
	{
		.name = "show accounts",
		.summary = "List the local accounts.",
		.run = tp_command_show_accounts,
		.options = {tp_user_filters},
	},
	{
		.name = "show tokens",
		.summary = "List the tokens for the methods over HTTPS.",
		.run = tp_command_show_tokens,
	},
	{
		.name = "show nat",
		.alias = "show pools",
		.summary = "List the NAT pools and their use.",
		.run = tp_command_show_nat,
		.has_views = true,
	},
	{
		.name = "show routes",
		.summary = "List the routes.",
		.run = tp_command_show_routes,
		.has_views = true,
		.options = {tp_routes_options},
	},
	{
		.name = "show stations",
		.summary = "List the MAC addresses that bridges have learned.",
		.run = tp_command_show_stations,
		.has_views = true,
	},
	{
		.name = "show neighbors",
		.alias = "show neighbours",
		.summary = "List the neighbours and their MAC addresses.",
		.run = tp_command_show_neighbors,
		.has_views = true,
	},
	{
		.name = "show schedules",
		.summary = "List the schedules, and when each next begins or ends.",
		.run = tp_command_show_schedules,
		.has_views = true,
	},
	{
		.name = "show bandwidth",
		.summary = "List the shaped interfaces and policies, with their traffic.",
		.run = tp_command_show_bandwidth,
		.has_views = true,
	},
	{
		.name = "show gateways",
		.summary = "List the connections that gateways expect.",
		.run = tp_command_show_gateways,
		.has_views = true,
	},
	{
		.name = "show host",
		.summary = "List the taps, and count what passes to and from the host.",
		.run = tp_command_show_host,
		.has_views = true,
	},
	{
		.name = "show tunnels",
		.summary = "List the tunnels, and say why any is down.",
		.details = "With a name, it also lists that tunnel's security associations.",
		.run = tp_command_show_tunnels,
		.operands = {"[TUNNEL]"},
	},
	{
		.name = "show screens",
		.summary = "List each zone's screens, and what they have seen.",
		.run = tp_command_show_screens,
		.has_views = true,
	},
	{
		.name = "show interfaces",
		.summary = "List the interfaces and their traffic.",
		.run = tp_command_show_interfaces,
		.has_views = true,
	},
	{
		.name = "show ports",
		.summary = "List the ports, their links and their losses.",
		.run = tp_command_show_ports,
	},
	{
		.name = "show cores",
		.summary = "Show how much useful work each core does.",
		.run = tp_command_show_cores,
	},
	{
		.name = "show drops",
		.summary = "Count dropped packets by reason, or list the latest.",
		.run = tp_command_show_drops,
		.has_views = true,
		.options = {tp_drops_options},
	},
	{
		.name = "show countries",
		.summary = "Show the country database in force.",
		.run = tp_command_show_countries,
	},
	{
		.name = "show rules",
		.summary = "Show the IPS rules in force, and those refused.",
		.run = tp_command_show_rules,
	},
	{
		.name = "show inspection",
		.summary = "Show the counters and the memory of inspection.",
		.run = tp_command_show_inspection,
	},
	{
		.name = "show applications",
		.summary = "List the applications that a policy can name.",
		.details = "It needs no running firewall.",
		.run = tp_command_show_applications,
	},
	{
		.name = "show cluster",
		.summary = "Show the cluster's roles, health and last failover.",
		.run = tp_command_show_cluster,
	},
	{
		.name = "show tenants",
		.summary = "List the tenants, their quotas and their counters.",
		.run = tp_command_show_tenants,
		.has_views = true,
	},
	{
		.name = "show config",
		.summary = "Print the configuration, or the part at PATH.",
		.run = tp_command_show_config,
		.has_views = true,
		.operands = {"[PATH]"},
		.options = {tp_show_config_options},
	},
	{
		.name = "clear sessions",
		.summary = "End the sessions that match every filter.",
		.run = tp_command_clear_sessions,
		.has_views = true,
		.options = {tp_session_filters, tp_clear_options},
	},
	{
		.name = "clear tunnel",
		.summary = "Have a tunnel start afresh.",
		.details = "It reads its files again, and with IKE negotiates anew.",
		.run = tp_command_clear_tunnel,
		.operands = {"TUNNEL"},
		.options = {tp_clear_tunnel_options},
	},
	{
		.name = "countries reload",
		.summary = "Read the country database now.",
		.details = "Sessions that it denies end. A new file is also noticed without this, "
			   "within seconds.",
		.run = tp_command_countries_reload,
	},
	{
		.name = "explain",
		.summary = "Tell what would happen to a packet, step by step.",
		.details = "It opens no session, and succeeds whatever the verdict. With a port, "
			   "an IPv6 address is written [2001:db8::1]:443.",
		.run = tp_command_explain,
		.has_views = true,
		.operands = {"PROTOCOL", "SOURCE[:PORT]", "DESTINATION[:PORT]"},
		.options = {tp_explain_options},
	},
	{
		.name = "capture",
		.summary = "Capture the packets that match a tcpdump filter.",
		.details = "Without --out, a terminal gets a line for each packet, and anything "
			   "else gets pcapng.",
		.run = tp_command_capture,
		.has_views = true,
		.operands = {"[FILTER...]"},
		.options = {tp_capture_options},
	},
	{
		.name = "top",
		.summary = "Watch rates, cores, drops and talkers.",
		.run = tp_command_top,
		.has_views = true,
		.options = {tp_top_options},
	},
	{
		.name = "support-bundle",
		.summary = "Gather the state, without secrets, in one file.",
		.run = tp_command_support_bundle,
		.options = {tp_bundle_options},
	},
	{
		.name = "help",
		.summary = "Describe a command, or list them all.",
		.run = tp_command_help,
		.operands = {"[COMMAND...]"},
		.options = {tp_help_options},
	},
	{
		.name = "complete",
		.summary = "Print what the last WORD could become, for shells.",
		.run = tp_command_complete,
		.operands = {"[WORD...]"},
		.is_verbatim = true,
	},
	{0},
};

const struct tp_option *tp_command_option(const struct tp_command *command, size_t index)
{
	const struct tp_option *lists[] = {command->options[0], command->options[1],
					   command->has_views ? tp_view_options : NULL,
					   tp_common_options};

	_Static_assert(TP_MAX_OPTION_LISTS == 2, "each is listed above");
	for (size_t i = 0; i < TP_COUNT(lists); i++) {
		for (const struct tp_option *option = lists[i]; option && option->name; option++)
			if (index-- == 0)
				return option;
	}
	return NULL;
}

const char *tp_command_operand(const struct tp_command *command, size_t index)
{
	for (size_t i = 0; i < TP_MAX_OPERAND_NAMES && command->operands[i]; i++)
		if (i == index || strstr(command->operands[i], "..."))
			return command->operands[i];
	return NULL;
}

const char *tp_option_value(const struct tp_invocation *invocation, const char *name)
{
	const struct tp_option *option;

	for (size_t i = 0; (option = tp_command_option(invocation->command, i)); i++)
		if (strcmp(option->name, name) == 0)
			return invocation->option_values[i];
	return NULL;
}
