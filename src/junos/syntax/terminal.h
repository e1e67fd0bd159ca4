/* What a terminal puts in and around a configuration. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The text as it stood on the screen, for g_free: valid UTF-8, with plain line ends, and without
 * colours or the pager's marks. It has as many lines as the file. NULL if it is no text. */
char *tp_srx_screen_text(const char *bytes, size_t size);

/* Each of these takes the start of a line. */

/* What was typed after a prompt such as "user@host> ", or NULL if there is none. */
const char *tp_srx_after_prompt(const char *line, bool *is_configuring);
/* A line that Junos prints between commands. */
bool tp_srx_is_chatter(const char *line);
