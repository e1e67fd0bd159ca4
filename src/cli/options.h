/* The lists of options that the table of commands refers to. Each ends with a zeroed option. */
#pragma once

#include "cli/commands.h"

extern const struct tp_option tp_common_options[], tp_doctor_options[], tp_replay_options[],
	tp_help_options[];
extern const struct tp_option tp_change_options[], tp_position_options[], tp_rollback_options[];
extern const struct tp_option tp_history_options[], tp_show_config_options[];
extern const struct tp_option tp_refresh_options[], tp_block_options[], tp_rules_options[];
extern const struct tp_option tp_sign_in_options[], tp_sign_out_options[], tp_sign_in_filters[];
extern const struct tp_option tp_account_options[], tp_import_options[], tp_user_filters[];
extern const struct tp_option tp_session_filters[], tp_listing_options[], tp_clear_options[];
extern const struct tp_option tp_drops_options[], tp_explain_options[], tp_capture_options[];
extern const struct tp_option tp_top_options[], tp_bundle_options[];
extern const struct tp_option tp_routes_options[];
extern const struct tp_option tp_view_options[];
extern const struct tp_option tp_clear_tunnel_options[];
extern const struct tp_option tp_junos_options[], tp_token_options[];
