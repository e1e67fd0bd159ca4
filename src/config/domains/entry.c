/* One domain or URL. A packet's name is taken as it comes, but an entry must be well formed: one
 * that could never match would be a hole that nobody sees. */
#include "base/heap.h"
#include "config/domains/line.h"

#include <idn2.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
	MAX_LABEL = 63,
	DELETE = 0x7f,
};

static bool take_prefix(struct tp_bytes *text, struct tp_bytes prefix)
{
	if (text->size < prefix.size || memcmp(text->data, prefix.data, prefix.size) != 0)
		return false;
	*text = tp_bytes_after(*text, prefix.size);
	return true;
}

static size_t count_of(struct tp_bytes text, uint8_t first, uint8_t last)
{
	size_t count = 0;

	for (size_t i = 0; i < text.size; i++)
		count += text.data[i] >= first && text.data[i] <= last;
	return count;
}

static bool is_number(struct tp_bytes text)
{
	return text.size > 0 && count_of(text, '0', '9') == text.size;
}

/* Takes off a port, if that is what follows a colon. */
static struct tp_bytes without_port(struct tp_bytes authority)
{
	const uint8_t *colon = memchr(authority.data, ':', authority.size);
	size_t size = colon ? (size_t)(colon - authority.data) : authority.size;

	return is_number(tp_bytes_after(authority, size + 1)) ? tp_bytes_first(authority, size)
							      : authority;
}

static bool set_international_name(struct tp_url *entry, struct tp_bytes name)
{
	char *text = tp_format("%.*s", (int)name.size, (const char *)name.data), *ascii = NULL;
	bool is_good =
		idn2_to_ascii_8z(text, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) == IDN2_OK;

	if (is_good)
		tp_url_set_name(entry, (struct tp_bytes){(const uint8_t *)ascii, strlen(ascii)});
	idn2_free(ascii);
	free(text);
	return is_good;
}

static const char *check_name(const char *name, bool may_be_one_label)
{
	const char *label = name;
	size_t size;

	if (strchr(name, TP_ODD_HOST_BYTE))
		return "a name has at most 253 letters, digits, dots, hyphens and underscores, "
		       "and a * only as its first label";
	while ((size = strcspn(label, ".")) <= MAX_LABEL && label[size] != '\0')
		label += size + 1;
	if (size > MAX_LABEL)
		return "a label of a name has at most 63 characters";
	if (strspn(label, DIGITS) == size)
		return "its host is neither a name nor an address";
	if (label == name && !may_be_one_label)
		return "write a feed as feed/NAME, and a top-level domain as *.NAME";
	return NULL;
}

/* Only a scheme makes an address of a number such as 1.5, or a path of the length of a prefix. */
static const char *check_address(struct tp_url_parts parts, enum tp_family family)
{
	if (parts.scheme.size > 0)
		return NULL;
	if (family == TP_IPV4 && count_of(parts.authority, '.', '.') < 3)
		return "its host is neither a name nor an address";
	if (is_number(tp_bytes_after(parts.path, 1)))
		return "a prefix belongs in a policy's addresses, or a feed of them";
	return NULL;
}

static const char *read_host(struct tp_url_parts parts, bool is_wildcard, struct tp_url *entry)
{
	struct tp_bytes name = without_port(parts.authority);
	struct tp_address address;

	tp_url_set_authority(entry, parts.authority);
	if (entry->text[0] == '[')
		return check_address(parts, TP_IPV6);
	if (memchr(name.data, ':', name.size))
		return "what follows its colon is not a port";
	if (memmem(name.data, name.size, "..", 2))
		return "a name has no empty label";
	if (tp_address_parse(entry->text, &address))
		return check_address(parts, TP_IPV4);
	if (count_of(name, 0x80, UINT8_MAX) > 0 && !set_international_name(entry, name))
		return "it is not a valid international name in UTF-8";
	return check_name(entry->text, is_wildcard || parts.scheme.size > 0);
}

const char *tp_domain_entry_parse(struct tp_bytes text, struct tp_url *entry)
{
	struct tp_url_parts parts = tp_url_split(text);

	if (count_of(text, 0, ' ') > 0 || memchr(text.data, DELETE, text.size))
		return "it has white space or a control character; write a space in a path as %20";
	if (parts.scheme.size == 0 && parts.authority.data != text.data)
		return "only a URL with a scheme may name a user";

	bool is_wildcard = take_prefix(&parts.authority, TP_BYTES("*.")) ||
			   take_prefix(&parts.authority, TP_BYTES("."));
	const char *fault = read_host(parts, is_wildcard, entry);

	if (fault || (parts.scheme.size == 0 && parts.path.size == 0))
		return fault;
	/* A path is a prefix in any case. */
	parts.path.size -=
		parts.path.size >= 2 && memcmp(parts.path.data + parts.path.size - 2, "/*", 2) == 0;
	if (count_of(parts.path, '*', '*') > 0 && parts.scheme.size == 0)
		return "a path has no wildcards, and covers all that is below it";
	if (is_wildcard)
		return parts.path.size > 1 ? "a URL is for one host, and has no wildcard" : NULL;
	tp_url_add_path(entry, parts.path);
	return entry->is_cut ? "a URL has at most 2048 characters" : NULL;
}
