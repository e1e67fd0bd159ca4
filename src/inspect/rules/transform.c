#include "inspect/rules/transform.h"

#include "inspect/rules/ascii.h"

#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

enum {
	RANDOM_TIME_SIZE = 4
};

static size_t copy(struct tp_bytes in, uint8_t *out)
{
	if (in.size > 0)
		memmove(out, in.data, in.size);
	return in.size;
}

static size_t prefix_dot(struct tp_bytes in, uint8_t *out)
{
	if (copy(in, out + 1) == 0)
		return 0;
	out[0] = '.';
	return in.size + 1;
}

static size_t drop_spaces(struct tp_bytes in, uint8_t *out, bool keeps_first)
{
	size_t size = 0;
	bool follows_space = false;

	for (size_t i = 0; i < in.size; i++) {
		bool is_space = tp_is_space(in.data[i]);

		if (!is_space || (keeps_first && !follows_space))
			out[size++] = in.data[i];
		follows_space = is_space;
	}
	return size;
}

static size_t change_case(struct tp_bytes in, uint8_t *out, uint8_t first_to_change)
{
	for (size_t i = 0; i < in.size; i++)
		out[i] = in.data[i] ^ ((uint8_t)(in.data[i] - first_to_change) < 26 ? 0x20 : 0);
	return in.size;
}

static size_t lower_header_names(struct tp_bytes in, uint8_t *out)
{
	bool is_name = true;

	for (size_t i = 0; i < in.size; i++) {
		is_name = is_name ? in.data[i] != ':' : in.data[i] == '\n';
		out[i] = is_name ? tp_lower(in.data[i]) : in.data[i];
	}
	return in.size;
}

static size_t drop_pseudo_headers(struct tp_bytes in, uint8_t *out)
{
	size_t size = 0;

	while (in.size > 0) {
		const uint8_t *end = memchr(in.data, '\n', in.size);
		struct tp_bytes line = end ? tp_bytes_first(in, end + 1 - in.data) : in;

		if (line.data[0] != ':')
			size += copy(line, out + size);
		in = tp_bytes_after(in, line.size);
	}
	return size;
}

static size_t decode_url(struct tp_bytes in, uint8_t *out)
{
	size_t size = 0;

	for (size_t i = 0; i < in.size; i++) {
		bool may_be_escape = in.data[i] == '%' && i + 2 < in.size;
		int high = may_be_escape ? tp_hex_value(in.data[i + 1]) : -1;
		int low = may_be_escape ? tp_hex_value(in.data[i + 2]) : -1;

		if (high >= 0 && low >= 0) {
			out[size++] = (uint8_t)(high << 4 | low);
			i += 2;
		} else {
			out[size++] = in.data[i] == '+' ? ' ' : in.data[i];
		}
	}
	return size;
}

static size_t apply_key(struct tp_bytes in, uint8_t *out, struct tp_bytes key)
{
	for (size_t i = 0; i < in.size; i++)
		out[i] = in.data[i] ^ key.data[i % key.size];
	return in.size;
}

static size_t digest(struct tp_bytes in, uint8_t *out, const EVP_MD *kind)
{
	unsigned size = 0;

	return in.size > 0 && EVP_Digest(in.data, in.size, out, &size, kind, NULL) ? size : 0;
}

/* Without a match the text stays as it is. */
static size_t take_first_group(struct tp_bytes in, uint8_t *out, const struct tp_regex *regex)
{
	struct tp_regex_scratch scratch;

	if (tp_regex_scratch_start(&scratch) && tp_regex_search(regex, in, 0, 0, &scratch) >= 0) {
		const size_t *ends = pcre2_get_ovector_pointer(scratch.result);

		if (ends[2] != PCRE2_UNSET)
			in = tp_bytes_after(tp_bytes_first(in, ends[3]), ends[2]);
	}
	tp_regex_scratch_clear(&scratch);
	return copy(in, out);
}

size_t tp_transform_room(const struct tp_transform *transform, size_t size)
{
	if (transform->kind >= TP_TO_MD5 && transform->kind <= TP_TO_SHA256)
		return MAX(size, EVP_MAX_MD_SIZE);
	return size + (transform->kind == TP_DOT_PREFIX);
}

size_t tp_transform_apply(const struct tp_transform *transform, struct tp_bytes in, uint8_t *out)
{
	switch (transform->kind) {
	case TP_NO_TRANSFORM:
		break;
	case TP_DOT_PREFIX:
		return prefix_dot(in, out);
	case TP_STRIP_WHITESPACE:
		return drop_spaces(in, out, false);
	case TP_COMPRESS_WHITESPACE:
		return drop_spaces(in, out, true);
	case TP_TO_LOWERCASE:
		return change_case(in, out, 'A');
	case TP_TO_UPPERCASE:
		return change_case(in, out, 'a');
	case TP_HEADER_LOWERCASE:
		return lower_header_names(in, out);
	case TP_STRIP_PSEUDO_HEADERS:
		return drop_pseudo_headers(in, out);
	case TP_URL_DECODE:
		return decode_url(in, out);
	case TP_XOR_WITH_KEY:
		return apply_key(in, out, transform->key);
	case TP_TO_MD5:
		return digest(in, out, EVP_md5());
	case TP_TO_SHA1:
		return digest(in, out, EVP_sha1());
	case TP_TO_SHA256:
		return digest(in, out, EVP_sha256());
	case TP_FIRST_GROUP:
		return take_first_group(in, out, transform->regex);
	case TP_RANDOM_TIME:
		return copy(tp_bytes_first(in, RANDOM_TIME_SIZE), out);
	case TP_RANDOM_BYTES:
		return copy(tp_bytes_after(in, RANDOM_TIME_SIZE), out);
	}
	return copy(in, out);
}
