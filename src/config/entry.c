#include "config/entry.h"

#include "base/heap.h"
#include "config/subnets.h"

#include <stdlib.h>
#include <string.h>

static const char *text_at(const json_t *record, const char *key)
{
	return key != NULL ? json_string_value(json_object_get(record, key)) : NULL;
}

char *tp_entry_name(const struct tp_shape *list, const json_t *entry)
{
	const char *scope = text_at(entry, list->scoped_by);
	const char *name =
		list->named_by != NULL ? text_at(entry, list->named_by) : json_string_value(entry);
	struct tp_address address;

	if (list->named_by == NULL && json_is_integer(entry))
		return tp_format("%" JSON_INTEGER_FORMAT, json_integer_value(entry));
	if (name == NULL)
		return NULL;
	if (scope != NULL && tp_address_parse(name, &address) && tp_is_link_local(address))
		return tp_format("%s%%%s", name, scope);
	return tp_format("%s", name);
}

static bool same_name(const char *a, const char *b)
{
	struct tp_prefix left, right;

	if (a == NULL || b == NULL)
		return false;
	return strcmp(a, b) == 0 ||
	       (tp_prefix_parse(b, &right) && tp_prefix_parse(a, &left) &&
		left.length == right.length && tp_address_equal(left.address, right.address));
}

json_t *tp_entry_create(const struct tp_shape *list, const char *name)
{
	const char *scope = list->scoped_by != NULL ? strchr(name, '%') : NULL;

	if (scope == NULL)
		return json_pack("{ss}", list->named_by, name);
	return json_pack("{ss% ss}", list->named_by, name, (size_t)(scope - name), list->scoped_by,
			 scope + 1);
}

static bool has_keys_of(const json_t *entry, json_t *wanted)
{
	const char *key;
	json_t *value;

	json_object_foreach (wanted, key, value) {
		if (!same_name(text_at(entry, key), json_string_value(value)))
			return false;
	}
	return wanted != NULL;
}

bool tp_entry_is_named(const struct tp_shape *list, const json_t *entry, const char *name)
{
	bool named;

	if (list->scoped_by != NULL) {
		json_t *wanted = tp_entry_create(list, name);

		named = has_keys_of(entry, wanted);
		json_decref(wanted);
	} else {
		char *own = tp_entry_name(list, entry);

		named = same_name(own, name);
		free(own);
	}
	return named;
}

size_t tp_entry_name_length(const struct tp_shape *list, const char *path)
{
	size_t length = strcspn(path, "/");

	if (list->named_by == NULL)
		return strlen(path);
	if (list->ordered || path[length] == '\0')
		return length;

	/* No key is a number, so one that follows is the length of a prefix. */
	const char *next = path + length + 1;
	size_t digits = strspn(next, "0123456789");
	return digits > 0 && digits == strcspn(next, "/") ? length + 1 + digits : length;
}
