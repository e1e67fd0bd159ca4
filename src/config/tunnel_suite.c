#include "config/tunnel_suite.h"

#include <string.h>

/* A bit for each number. */
static const uint32_t legacy_ciphers = 1U << TP_3DES_CBC,
		      legacy_integrities = 1U << TP_SHA1 | 1U << TP_MD5,
		      legacy_groups = 1U << TP_MODP1024 | 1U << TP_MODP1536;

static void read_list(struct tp_suite_reader reader, const struct tp_node *record, const char *key,
		      uint32_t legacy, struct tp_algorithm_list *list)
{
	struct tp_node words = tp_node_get(record, key);
	struct tp_algorithm_list read = {0};

	for (struct tp_node word = {0}; tp_node_next(&words, &word);) {
		unsigned number = tp_node_number(&word);

		if (!word.fits)
			continue;
		if (word.shape->choices == tp_cipher_words && number == TP_DES_CBC) {
			tp_complain(&word, "single DES has a key of 56 bits, which can be found in "
					   "hours; the weakest cipher allowed is 3des-cbc");
		} else if (memchr(read.each, (int)number, read.count)) {
			tp_complain(&word, "this algorithm is listed twice");
		} else {
			reader.tunnel->is_legacy |= legacy >> number & 1;
			if (legacy >> number & 1 && !tp_node_number(reader.legacy))
				tp_complain(&word,
					    "%s is weak; if the peer has nothing better, set the "
					    "tunnel's \"legacy-algorithms\" to true",
					    json_string_value(word.value));
			read.each[read.count++] = (uint8_t)number;
		}
	}
	if (read.count > 0)
		*list = read;
}

void tp_read_suite(struct tp_suite_reader reader, const struct tp_node *record,
		   struct tp_suite_config *suite)
{
	read_list(reader, record, "encryption", legacy_ciphers, &suite->ciphers);
	read_list(reader, record, "integrity", legacy_integrities, &suite->integrities);
}

void tp_read_groups(struct tp_suite_reader reader, const struct tp_node *record,
		    struct tp_algorithm_list *list)
{
	read_list(reader, record, "groups", legacy_groups, list);
}
