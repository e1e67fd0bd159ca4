#include "inspect/rules/match/search.h"

#include "inspect/rules/ascii.h"

#include <emmintrin.h>
#include <string.h>

enum {
	LANES = sizeof(__m128i),
	CASE_BIT = 0x20,
};

static inline bool lies_at(const struct tp_content *content, const uint8_t *place)
{
	if (!content->ignores_case)
		return memcmp(place, content->bytes, content->size) == 0;
	for (size_t i = 0; i < content->size; i++)
		if (tp_lower(place[i]) != content->bytes[i])
			return false;
	return true;
}

/* One byte of a content, in every lane. */
struct probe {
	__m128i byte, fold;
};

static inline struct probe probe_for(const struct tp_content *content, size_t index)
{
	uint8_t byte = content->bytes[index];
	bool folds = content->ignores_case && tp_is_letter(byte);

	return (struct probe){_mm_set1_epi8((char)byte), _mm_set1_epi8(folds ? CASE_BIT : 0)};
}

static inline __m128i hits(struct probe probe, const uint8_t *place)
{
	return _mm_cmpeq_epi8(_mm_or_si128(_mm_loadu_si128((const __m128i *)place), probe.fold),
			      probe.byte);
}

/* Tries a vector of places at once, by the content's first and last bytes. */
static size_t find_among_many(const struct tp_content *content, const uint8_t *text, size_t places,
			      uint64_t *effort)
{
	size_t last_index = content->size - 1;
	struct probe first = probe_for(content, 0), last = probe_for(content, last_index);

	for (size_t next = 0; next < places; next += LANES) {
		size_t at = next + LANES <= places ? next : places - LANES;
		unsigned lanes = (unsigned)_mm_movemask_epi8(
			_mm_and_si128(hits(first, text + at), hits(last, text + at + last_index)));

		for (; lanes != 0; lanes &= lanes - 1) {
			size_t place = at + __builtin_ctz(lanes);

			*effort += content->size;
			if (lies_at(content, text + place))
				return place;
		}
	}
	return places;
}

static size_t find_among_few(const struct tp_content *content, const uint8_t *text, size_t places)
{
	uint8_t first = content->bytes[0] | CASE_BIT;
	size_t place = 0;

	while (place < places &&
	       ((text[place] | CASE_BIT) != first || !lies_at(content, text + place)))
		place++;
	return place;
}

const uint8_t *tp_find_content(const struct tp_content *content, struct tp_bytes text,
			       uint64_t *effort)
{
	if (text.size < content->size)
		return NULL;

	size_t places = text.size - content->size + 1;
	size_t place = places < LANES ? find_among_few(content, text.data, places)
				      : find_among_many(content, text.data, places, effort);

	*effort += place + 1;
	return place < places ? text.data + place : NULL;
}
