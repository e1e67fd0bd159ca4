#include "junos/syntax/terminal.h"

#include "base/text_file.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* How many bytes at the start of the text a screen does not show as such. */
static size_t unseen_length(const char *text)
{
	size_t length = 0;

	if (text[0] == '\x1b' && text[1] == '[') {
		length = 2 + strspn(text + 2, "0123456789;?");
		return length + g_ascii_isalpha(text[length]);
	}
	if (strncmp(text, "---(more", 8) == 0) {
		length = 8 + strspn(text + 8, " 0123456789%");
		return strncmp(text + length, ")---", 4) == 0 ? length + 4 : 0;
	}
	return g_ascii_iscntrl(*text) && !strchr("\t\r\n", *text);
}

char *tp_srx_screen_text(const char *bytes, size_t size)
{
	g_autofree char *raw = tp_text_without_mark(bytes, &size);

	if (!raw || memchr(raw, '\0', size))
		return NULL;

	char *text = g_utf8_make_valid(raw, (gssize)size), *to = text;
	bool has_line_feeds = strchr(text, '\n') != NULL;

	for (const char *at = text; *at != '\0';) {
		size_t unseen = unseen_length(at);

		if (unseen > 0) {
			at += unseen;
		} else if (strncmp(at, NO_BREAK_SPACE, 2) == 0) {
			at += 2;
			*to++ = ' ';
		} else if (*at == '\r') {
			at++;
			*to++ = has_line_feeds ? ' ' : '\n';
		} else {
			*to++ = *at++;
		}
	}
	*to = '\0';
	return text;
}

const char *tp_srx_after_prompt(const char *line, bool *is_configuring)
{
	static const char name[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@:~";
	size_t length = strspn(line, name);
	bool has_name = memchr(line, '@', length) || strncmp(line, "root", 4) == 0;

	/* In a shell, the folder comes before the mark. */
	if (has_name && length > 0 && line[length - 1] == '~' && line[length] == ' ')
		length++;
	if (!has_name || line[length] == '\0' || !strchr(">#%", line[length]))
		return NULL;
	*is_configuring = line[length] == '#';
	return line + length + 1;
}

bool tp_srx_is_chatter(const char *line)
{
	static const char *const starts[] = {
		"{primary",
		"{secondary",
		"{master",
		"{backup",
		"{hold",
		"{disabled",
		"{ineligible",
		"--- JUNOS",
		"Last login",
		"login:",
		"Password:",
		"Entering configuration mode",
		"Exiting configuration mode",
		"commit complete",
		"configuration check succeeds",
		"load complete",
		"warning:",
		"node0:",
		"node1:",
		"-----",
		"=~=~",
		"[Type ^D",
		"^D",
		"Users currently editing",
		"The configuration has been changed",
		"Connection to ",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (strncmp(line, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}
