#include "control/users/page.h"

#include "control/web/http.h"

#include <glib.h>

enum {
	LONGEST_URL = 2048,
	SHA256_SIZE = 32,
};

static const char style[] =
	":root{color-scheme:light dark;--page:#f2f4f7;--card:#fff;--text:#1b2430;--soft:#566273;"
	"--line:#c5ccd6;--accent:#1a5fb4;--on-accent:#fff;--alert:#9c2116;--alert-back:#fdecea}"
	"@media(prefers-color-scheme:dark){:root{--page:#12161c;--card:#1d232c;--text:#e7ebf0;"
	"--soft:#a3aebd;--line:#465162;--accent:#82b4f5;--on-accent:#0d1b2e;--alert:#ffb4ab;"
	"--alert-back:#44201d}}"
	"*{box-sizing:border-box}"
	"body{margin:0;min-height:100vh;display:grid;place-items:center;padding:1rem;"
	"background:var(--page);color:var(--text);font:1rem/1.5 system-ui,sans-serif}"
	"main{width:100%;max-width:24rem;padding:2rem;border-radius:.75rem;background:var(--card);"
	"box-shadow:0 2px 12px #0002;overflow-wrap:anywhere}"
	"h1{margin:0 0 .25rem;font-size:1.5rem}"
	"p{margin:0 0 1rem;color:var(--soft);white-space:pre-line}"
	"strong{color:var(--text)}"
	"[role=alert]{padding:.6rem .8rem;border-radius:.4rem;color:var(--alert);"
	"background:var(--alert-back)}"
	"label{display:block;margin-bottom:1rem;font-weight:600}"
	"input,button,a{display:block;width:100%;margin-top:.3rem;padding:.6rem .8rem;font:inherit;"
	"font-weight:400;color:inherit;background:none;border:1px solid var(--line);"
	"border-radius:.4rem}"
	"button,a{margin-top:.75rem;font-weight:600;text-align:center;text-decoration:none;"
	"cursor:pointer}"
	".main{border-color:var(--accent);background:var(--accent);color:var(--on-accent)}"
	":focus-visible{outline:2px solid var(--accent);outline-offset:2px}";

/* `format` is markup with one %s, for the text. */
static void put(GString *html, const char *format, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
	g_autofree char *escaped = g_markup_escape_text(valid, -1);
	const char *place = strstr(format, "%s");

	g_string_append_len(html, format, place - format);
	g_string_append(html, escaped);
	g_string_append(html, place + strlen("%s"));
}

/* From GLib's heap. NULL unless browsers will take the URL for a web address on that host. */
static char *host_of(const char *url)
{
	if (!url || strlen(url) > LONGEST_URL ||
	    (!g_str_has_prefix(url, "http://") && !g_str_has_prefix(url, "https://")))
		return NULL;

	const char *host = strchr(url, '/') + strlen("//");
	size_t length = 0;

	while (g_ascii_isalnum(host[length]) || (host[length] && strchr("-._:[]", host[length])))
		length++;
	return length > 0 && strchr("/?#", host[length]) ? g_strndup(host, length) : NULL;
}

static void open_form(GString *html, const struct tp_page *page, const char *action)
{
	g_autofree char *host = host_of(page->to);

	if (page->notice)
		put(html, "<p role=\"alert\">%s</p>\n", page->notice);
	put(html, "<form method=\"post\" action=\"%s\">\n", action);
	if (host)
		put(html, "<input type=\"hidden\" name=\"to\" value=\"%s\">\n", page->to);
}

static void put_form(GString *html, const struct tp_page *page)
{
	g_string_append(html, "<h1>Sign in</h1>\n<p>This network needs to know who you are.</p>\n");
	open_form(html, page, "/sign-in");
	put(html,
	    "<label>User name<input name=\"user\" value=\"%s\" autocomplete=\"username\" "
	    "autocapitalize=\"none\" spellcheck=\"false\" required autofocus></label>\n"
	    "<label>Password<input name=\"password\" type=\"password\" "
	    "autocomplete=\"current-password\" required></label>\n"
	    "<button class=\"main\">Sign in</button>\n",
	    page->name);
}

static void put_challenge(GString *html, const struct tp_page *page)
{
	put(html, "<h1>One more step</h1>\n<p>%s</p>\n",
	    page->prompt && *page->prompt ? page->prompt : "Enter your one-time code.");
	open_form(html, page, "/sign-in");
	put(html,
	    "<input type=\"hidden\" name=\"challenge\" value=\"%s\">\n"
	    "<label>Your answer<input name=\"password\" type=\"password\" "
	    "autocomplete=\"one-time-code\" required autofocus></label>\n"
	    "<button class=\"main\">Continue</button>\n",
	    page->token);
}

static void put_status(GString *html, const struct tp_page *page)
{
	g_autofree char *host = host_of(page->to);
	long long minutes = MAX(1, (page->remaining_s + 30) / 60);

	put(html, "<h1>You are signed in</h1>\n<p>As <strong>%s</strong>", page->user);
	put(html, " at %s, for another ", page->address);
	if (minutes >= 120)
		g_string_append_printf(html, "%lld hours.</p>\n", (minutes + 30) / 60);
	else
		g_string_append_printf(html, "%lld minute%s.</p>\n", minutes,
				       minutes > 1 ? "s" : "");
	open_form(html, page, "/sign-out");
	if (host) {
		put(html, "<a class=\"main\" href=\"%s\">", page->to);
		put(html, "Continue to %s</a>\n", host);
	}
	g_string_append(html, "<button>Sign out</button>\n");
}

char *tp_page_render(const struct tp_page *page)
{
	GString *html = g_string_new("");

	g_string_printf(html,
			"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			"<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
			"<title>%s</title>\n<style>%s</style>\n<main>\n",
			page->user ? "Signed in" : "Sign in", style);
	if (page->user)
		put_status(html, page);
	else if (page->token)
		put_challenge(html, page);
	else
		put_form(html, page);
	g_string_append(html, "</form>\n</main>\n</html>\n");
	return g_string_free(html, false);
}

/* The policy admits the one style sheet, by its hash. */
static char *allowed_style(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[SHA256_SIZE];

	g_checksum_update(checksum, (const guchar *)style, -1);
	g_checksum_get_digest(checksum, digest, &(gsize){sizeof(digest)});

	g_autofree char *encoded = g_base64_encode(digest, sizeof(digest));

	return g_strdup_printf("style-src 'sha256-%s'", encoded);
}

void tp_page_send(struct evhttp_request *request, const struct tp_page *page)
{
	g_autofree char *html = tp_page_render(page), *allowed = allowed_style();

	tp_http_answer(request,
		       (struct tp_http_reply){page->status ?: HTTP_OK, "text/html; charset=utf-8",
					      html, strlen(html), allowed});
}
