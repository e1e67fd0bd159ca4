#include "fuzz/json_mutator.h"

#include "base/hash.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

static json_t *words;
static uint64_t dice;

static size_t below(size_t limit)
{
	return tp_scatter(++dice) % limit;
}

static void learn_word(const char *word)
{
	if (word && !strchr(word, ' '))
		json_object_set_new(words, word, json_null());
}

void learn_words(json_t *value)
{
	const char *key;
	json_t *child;
	size_t index;

	words = words ?: json_object();
	learn_word(json_string_value(value));
	json_object_foreach (value, key, child) {
		learn_word(key);
		learn_words(json_incref(child));
	}
	json_array_foreach (value, index, child)
		learn_words(json_incref(child));
	json_decref(value);
}

/* NULL if there is none. */
static const char *any_key(json_t *object)
{
	void *member = json_object_iter(object);

	for (size_t skipped = member ? below(json_object_size(object)) : 0; skipped > 0; skipped--)
		member = json_object_iter_next(object, member);
	return json_object_iter_key(member);
}

/* A value and what holds it: an object under `key`, or an array at `index`. */
struct place {
	json_t *value, *holder;
	const char *key;
	size_t index;
};

static struct place any_place(json_t *top)
{
	struct place place = {.value = top};

	while (json_object_size(place.value) + json_array_size(place.value) > 0) {
		place.holder = place.value;
		place.key = any_key(place.holder);
		place.index = place.key ? 0 : below(json_array_size(place.holder));
		place.value = place.key ? json_object_get(place.holder, place.key)
					: json_array_get(place.holder, place.index);
		if (below(6) == 0)
			break;
	}
	return place;
}

/* Limits are mostly next to a power of two. */
static json_t *any_number(void)
{
	uint64_t power = UINT64_C(1) << below(below(4) == 0 ? 64 : 18);

	return json_integer((json_int_t)(power - below(3)));
}

static json_t *any_value(json_t *top)
{
	switch (below(10)) {
	case 0:
		return below(4) == 0 ? json_null() : json_boolean(below(2));
	case 1:
	case 2:
		return any_number();
	case 3:
	case 4:
		return json_string(any_key(words));
	case 5:
		return json_pack("[o]", any_value(top));
	case 6:
		return json_pack("{so}", any_key(words), any_value(top));
	default:
		return json_deep_copy(any_place(top).value);
	}
}

static json_t *changed_text(const json_t *string)
{
	char text[256] = "";
	size_t size = strnlen(json_string_value(string), sizeof(text) - 1);

	if (below(8) == 0) /* As the steps of a path, or the ends of a range. */
		return json_sprintf("%s%c%s", json_string_value(string), "//-"[below(3)],
				    any_key(words));
	memcpy(text, json_string_value(string), size);
	text[LLVMFuzzerMutate((uint8_t *)text, size, sizeof(text) - 1)] = '\0';
	return json_string(text) ?: json_string("");
}

static json_t *changed_value(json_t *top, json_t *value)
{
	if (below(4) == 0)
		return any_value(top);
	if (json_is_string(value))
		return changed_text(value);
	if (json_is_object(value))
		json_object_set_new(value, any_key(words), any_value(top));
	else if (json_is_array(value))
		json_array_append_new(value,
				      json_deep_copy(any_place(below(2) ? value : top).value));
	else
		return any_number();
	return json_incref(value);
}

static void change(json_t *top)
{
	struct place place = any_place(top);
	json_t *value = below(6) == 0 ? NULL : changed_value(top, place.value);

	if (value && place.key)
		json_object_set_new(place.holder, place.key, value);
	else if (value)
		json_array_set_new(place.holder, place.index, value);
	else if (place.key)
		json_object_del(place.holder, place.key);
	else
		json_array_remove(place.holder, place.index);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
	dice = (uint64_t)seed << 32;

	json_t *top = below(8) == 0 ? NULL : json_loadb((char *)bytes, size, 0, NULL);

	if (!top)
		return LLVMFuzzerMutate(bytes, size, room);
	if (json_is_object(top) && below(16) == 0)
		json_object_set_new(top, any_key(words), any_value(top));
	else
		change(top);
	size = json_dumpb(top, (char *)bytes, room, JSON_COMPACT);
	json_decref(top);
	return size < room ? size : room;
}
