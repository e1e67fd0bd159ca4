#include "base/domain_list.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct tp_domain_slot {
	uint32_t tag; /* Some bits of the key's hash. 0 means free. */
	uint32_t offset;
};

/* The start of an entry, and the byte after that. Each entry is in the table whole, with its NUL.
 * The first URL of each host is also there by that host, with its slash. */
struct key {
	const char *text;
	size_t size;
	char end;
};

/* The table */

static uint64_t hash_of(const struct tp_hash_secret *secret, struct key key)
{
	uint64_t hash = tp_scatter(key.size * 2 + (key.end == '\0')), words[2];

	for (size_t at = 0; at < key.size; at += sizeof(words)) {
		words[0] = words[1] = 0;
		memcpy(words, key.text + at, MIN(key.size - at, sizeof(words)));
		hash = tp_hash_finish(secret, tp_hash_term(secret, 0, words[0], words[1]) +
						      tp_hash_term(secret, 1, hash, 0));
	}
	return hash;
}

static bool starts_with(const char *entry, struct key key)
{
	return strncmp(entry, key.text, key.size) == 0 && entry[key.size] == key.end;
}

/* The slot that has the key, or else the free one where it belongs. */
static struct tp_domain_slot *slot_for(const struct tp_domain_list *list, struct key key,
				       uint32_t *tag)
{
	uint64_t hash = hash_of(&list->secret, key);
	struct tp_domain_slot *slot = &list->slots[tp_hash_pick(hash, list->slot_count)];

	*tag = (uint32_t)hash | 1;
	while (slot->tag != 0 &&
	       (slot->tag != *tag || !starts_with(list->text + slot->offset, key)))
		if (++slot == list->slots + list->slot_count)
			slot = list->slots;
	return slot;
}

static const char *find(const struct tp_domain_list *list, struct key key)
{
	uint32_t tag;
	const struct tp_domain_slot *slot = list->slots ? slot_for(list, key, &tag) : NULL;

	return slot && slot->tag != 0 ? list->text + slot->offset : NULL;
}

/* False means that the key is there already. */
static bool insert(struct tp_domain_list *list, struct key key)
{
	uint32_t tag;
	struct tp_domain_slot *slot = slot_for(list, key, &tag);

	if (slot->tag != 0)
		return false;
	*slot = (struct tp_domain_slot){tag, (uint32_t)(key.text - list->text)};
	return true;
}

/* Building */

void tp_domain_list_add(struct tp_domain_list *list, const char *entry)
{
	size_t size = strlen(entry) + 1;

	list->text = tp_grow(list->text, &list->capacity, list->size + size, 1);
	memcpy(list->text + list->size, entry, size);
	list->size += size;
	list->count++;
}

/* A third of the slots stay free. */
static void make_table(struct tp_domain_list *list)
{
	size_t keys = 0;

	for (const char *entry = NULL; (entry = tp_domain_list_next(list, entry));)
		keys += strchr(entry, '/') ? 2 : 1;
	free(list->slots);
	list->slot_count = (uint32_t)(keys + keys / 2 + 1);
	list->slots = tp_allocate(list->slot_count, sizeof(*list->slots));
	arc4random_buf(&list->secret, sizeof(list->secret));
	list->secret.mixer |= 1;
}

static void note_url(struct tp_domain_list *list, const char *entry, const char *path)
{
	unsigned separators = 0;

	insert(list, (struct key){entry, (size_t)(path - entry), '/'});
	for (; *path != '\0'; path++)
		separators += tp_url_is_separator(*path);
	list->most_separators = MAX(list->most_separators, separators);
}

/* Each entry that stays moves up behind the last that did. */
static void rebuild(struct tp_domain_list *list, const struct tp_domain_list *unwanted)
{
	size_t old_size = list->size;

	make_table(list);
	list->size = list->count = 0;
	for (size_t from = 0, size; from < old_size; from += size + 1) {
		size = strlen(list->text + from);

		const char *entry = memmove(list->text + list->size, list->text + from, size + 1);
		const char *path = strchr(entry, '/');
		struct key key = {entry, size, '\0'};

		if (find(unwanted, key) || !insert(list, key))
			continue;
		if (path)
			note_url(list, entry, path);
		list->size += size + 1;
		list->count++;
	}
}

void tp_domain_list_finish(struct tp_domain_list *list)
{
	if (list->size > 0)
		rebuild(list, &(struct tp_domain_list){0});
}

bool tp_domain_list_restore(struct tp_domain_list *list, char *text, size_t size)
{
	size_t length = 0;

	*list = (struct tp_domain_list){.size = size, .capacity = size};
	list->text = text;
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '\0' ? length == 0
				    : text[i] <= ' ' || text[i] > '~' || length == TP_MAX_URL)
			return false;
		length = text[i] == '\0' ? 0 : length + 1;
	}
	if (length == 0)
		tp_domain_list_finish(list);
	return length == 0;
}

void tp_domain_list_clear(struct tp_domain_list *list)
{
	free(list->text);
	free(list->slots);
	*list = (struct tp_domain_list){0};
}

void tp_domain_list_unite(struct tp_domain_list *list, const struct tp_domain_list *more)
{
	for (const char *entry = NULL; (entry = tp_domain_list_next(more, entry));)
		tp_domain_list_add(list, entry);
	if (more->count > 0)
		tp_domain_list_finish(list);
}

void tp_domain_list_subtract(struct tp_domain_list *list, const struct tp_domain_list *unwanted)
{
	if (list->count > 0 && unwanted->count > 0)
		rebuild(list, unwanted);
}

/* Asking */

const char *tp_domain_list_next(const struct tp_domain_list *list, const char *previous)
{
	size_t offset = previous ? (size_t)(previous - list->text) + strlen(previous) + 1 : 0;

	return offset < list->size ? list->text + offset : NULL;
}

bool tp_domain_list_has(const struct tp_domain_list *list, const char *entry)
{
	return find(list, (struct key){entry, strlen(entry), '\0'}) != NULL;
}

const char *tp_domain_list_url_beside(const struct tp_domain_list *list, const struct tp_url *url)
{
	return list->most_separators > 0 ? find(list, (struct key){url->text, url->host_size, '/'})
					 : NULL;
}

static const char *match_domain(const struct tp_domain_list *list, const struct tp_url *url)
{
	const char *end = url->text + url->host_size, *entry = NULL;

	for (const char *domain = url->text; !entry && domain < end;) {
		const char *dot = memchr(domain, '.', (size_t)(end - domain));

		entry = find(list, (struct key){domain, (size_t)(end - domain), '\0'});
		domain = dot ? dot + 1 : end;
	}
	return entry;
}

static const char *match_root(const struct tp_domain_list *list, const struct tp_url *url)
{
	char root[TP_MAX_HOST + 1];

	memcpy(root, url->text, url->host_size);
	root[url->host_size] = '/';
	return find(list, (struct key){root, url->host_size + 1, '\0'});
}

/* However deep a request goes, no prefix is tried that is deeper than every entry. */
static const char *match_path(const struct tp_domain_list *list, const struct tp_url *url)
{
	const char *entry = NULL;
	unsigned left = list->most_separators;

	for (size_t size = url->host_size + 2; !entry && left > 0 && size <= url->size; size++) {
		if (size == url->size || tp_url_is_separator(url->text[size])) {
			entry = find(list, (struct key){url->text, size, '\0'});
			left--;
		}
	}
	return entry;
}

const char *tp_domain_list_match(const struct tp_domain_list *list, const struct tp_url *url)
{
	const char *entry = match_domain(list, url);

	if (entry || !tp_domain_list_url_beside(list, url))
		return entry;
	return match_root(list, url) ?: url->is_ambiguous ? NULL : match_path(list, url);
}
