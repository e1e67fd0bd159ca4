#include "pipeline/filter/refusal.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <stdio.h>
#include <string.h>

#define HEAD \
	"HTTP/1.1 403 Forbidden\r\nContent-Type: text/html; charset=utf-8\r\n" \
	"Cache-Control: no-store\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n"
#define BEFORE_URL \
	"<!DOCTYPE html>\n<title>Blocked</title>\n<h1>Blocked</h1>\n<p>The firewall blocks <code>"
#define AFTER_URL "</code>.\n"
#define ELLIPSIS "..."

enum {
	SHOWN_SIZE = 256,
};

_Static_assert(sizeof(HEAD BEFORE_URL AFTER_URL) + SHOWN_SIZE <= sizeof(struct tp_refusal),
	       "a page is never cut");

/* As much of the text as fits, with nothing that is markup. */
static void write_as_html(char shown[SHOWN_SIZE], const char *text)
{
	const char *limit = shown + SHOWN_SIZE - sizeof("&#00;" ELLIPSIS);

	for (; *text != '\0' && shown <= limit; text++)
		shown += sprintf(shown, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
	stpcpy(shown, *text != '\0' ? ELLIPSIS : "");
}

struct tp_bytes tp_refusal_page(struct tp_refusal *room, const struct tp_url *url, bool has_body)
{
	char shown[SHOWN_SIZE], *page = (char *)room->bytes;

	write_as_html(shown, url->text);

	int size = sprintf(page, HEAD, strlen(BEFORE_URL AFTER_URL) + strlen(shown));

	if (has_body)
		size += sprintf(page + size, BEFORE_URL "%s" AFTER_URL, shown);
	return (struct tp_bytes){room->bytes, (size_t)size};
}

/* 0 if it cannot be repeated as it stands. */
static size_t first_question_size(struct tp_bytes questions)
{
	struct tp_bytes name = tp_bytes_first(questions, NS_MAXCDNAME);
	size_t at = 0;

	while (at < name.size && name.data[at] != 0 && name.data[at] <= NS_MAXLABEL)
		at += 1 + name.data[at];
	return at < name.size && name.data[at] == 0 && at + 1 + NS_QFIXEDSZ <= questions.size
		       ? at + 1 + NS_QFIXEDSZ
		       : 0;
}

struct tp_bytes tp_refusal_of_query(struct tp_refusal *room, struct tp_bytes query)
{
	size_t size = NS_HFIXEDSZ + first_question_size(tp_bytes_after(query, NS_HFIXEDSZ));
	HEADER asked;

	memcpy(&asked, query.data, NS_HFIXEDSZ);

	HEADER answer = {
		.id = asked.id,
		.opcode = asked.opcode,
		.rd = asked.rd,
		.cd = asked.cd,
		.qr = true,
		.ra = true,
		.rcode = ns_r_nxdomain,
		.qdcount = htons(size > NS_HFIXEDSZ),
	};

	memcpy(room->bytes, query.data, size);
	memcpy(room->bytes, &answer, NS_HFIXEDSZ);
	return (struct tp_bytes){room->bytes, size};
}
