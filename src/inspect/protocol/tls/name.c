#include "inspect/protocol/tls/name.h"

#include "base/heap.h"
#include "inspect/protocol/tls/der.h"

#define X500(last) TP_WORD("\x55\x04" last)
#define PKCS9(last) TP_WORD("\x2a\x86\x48\x86\xf7\x0d\x01\x09" last)
#define PILOT(last) TP_WORD("\x09\x92\x26\x89\x93\xf2\x2c\x64\x01" last)
#define JURISDICTION(last) TP_WORD("\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01" last)

enum {
	/* No attribute's text is longer than so many times its encoding. */
	MOST_GROWTH = 4,
	/* UTF8String, and those from NumericString to GeneralString that are not times. */
	STRING_TAGS = 1 << 12 | 0x1f << 18 | 0x7 << 25,
};

static const struct {
	struct tp_bytes identifier, label;
} labels[] = {
	{X500("\x03"), TP_WORD("CN")},
	{X500("\x06"), TP_WORD("C")},
	{X500("\x0a"), TP_WORD("O")},
	{X500("\x0b"), TP_WORD("OU")},
	{X500("\x07"), TP_WORD("L")},
	{X500("\x08"), TP_WORD("ST")},
	{X500("\x00"), TP_WORD("objectClass")},
	{X500("\x01"), TP_WORD("aliasedEntryName")},
	{X500("\x02"), TP_WORD("knowledgeInformation")},
	{X500("\x04"), TP_WORD("surname")},
	{X500("\x05"), TP_WORD("serialNumber")},
	{X500("\x09"), TP_WORD("streetAddress")},
	{X500("\x0c"), TP_WORD("title")},
	{X500("\x0d"), TP_WORD("description")},
	{X500("\x0e"), TP_WORD("searchGuide")},
	{X500("\x0f"), TP_WORD("businessCategory")},
	{X500("\x10"), TP_WORD("postalAddress")},
	{X500("\x11"), TP_WORD("postalCode")},
	{X500("\x29"), TP_WORD("name")},
	{X500("\x2a"), TP_WORD("givenName")},
	{X500("\x2b"), TP_WORD("initials")},
	{X500("\x2c"), TP_WORD("generationQualifier")},
	{X500("\x2d"), TP_WORD("uniqueIdentifier")},
	{X500("\x2e"), TP_WORD("dnQualifier")},
	{PKCS9("\x01"), TP_WORD("Email")},
	{PKCS9("\x02"), TP_WORD("unstructuredName")},
	{PILOT("\x01"), TP_WORD("uid")},
	{PILOT("\x19"), TP_WORD("DC")},
	{JURISDICTION("\x01"), TP_WORD("msJurisdictionLocality")},
	{JURISDICTION("\x02"), TP_WORD("msJurisdictionStateOrProvince")},
	{JURISDICTION("\x03"), TP_WORD("msJurisdictionCountry")},
};

/* The first byte holds two arcs, and each of the others takes seven bits a byte. */
static void write_arcs(struct tp_writer *writer, struct tp_bytes identifier)
{
	uint64_t arc = 0;

	for (size_t i = 0; i < identifier.size; i++) {
		uint8_t byte = identifier.data[i];

		arc = arc << 7 | (byte & 0x7f);
		if (i == 0) {
			tp_write_decimal(writer, byte / 40);
			arc = byte % 40;
		} else if (byte & 0x80) {
			continue;
		}
		tp_write_byte(writer, '.');
		tp_write_decimal(writer, arc);
		arc = 0;
	}
}

static void write_type(struct tp_writer *writer, struct tp_bytes identifier)
{
	for (size_t i = 0; i < TP_COUNT(labels); i++)
		if (tp_text_equal(identifier, labels[i].identifier)) {
			tp_write(writer, labels[i].label);
			return;
		}
	tp_write(writer, TP_BYTES("OID("));
	write_arcs(writer, identifier);
	tp_write_byte(writer, ')');
}

static void write_utf8(struct tp_writer *writer, uint16_t character)
{
	if (character < 0x80) {
		tp_write_byte(writer, character);
		return;
	}
	if (character < 0x800) {
		tp_write_byte(writer, 0xc0 | character >> 6);
	} else {
		tp_write_byte(writer, 0xe0 | character >> 12);
		tp_write_byte(writer, 0x80 | (character >> 6 & 0x3f));
	}
	tp_write_byte(writer, 0x80 | (character & 0x3f));
}

static void write_value(struct tp_writer *writer, struct tp_der value)
{
	if (value.tag == TP_DER_BMP_STRING)
		for (size_t i = 0; i + 2 <= value.contents.size; i += 2)
			write_utf8(writer, tp_big_endian(value.contents.data + i, 2));
	else if (value.tag < 32 && (STRING_TAGS >> value.tag & 1))
		tp_write(writer, value.contents);
	else
		tp_write_hex(writer, value.contents, TP_HEX_UPPER);
}

static void write_set(struct tp_writer *writer, struct tp_cursor set)
{
	for (struct tp_bytes joint = TP_BYTES(", "); set.rest.size > 0; joint = TP_BYTES(" + ")) {
		struct tp_cursor attribute = tp_der_enter(&set);
		struct tp_der type = tp_der_take(&attribute);
		struct tp_der value = tp_der_take(&attribute);

		if (attribute.has_failed)
			return;
		if (writer->next > writer->start)
			tp_write(writer, joint);
		write_type(writer, type.contents);
		tp_write_byte(writer, '=');
		write_value(writer, value);
	}
}

struct tp_bytes tp_name_text(struct tp_draft *draft, struct tp_bytes name)
{
	struct tp_cursor sets = {.rest = name};
	struct tp_writer writer;

	if (!name.data || !tp_draft_start_writing(draft, MOST_GROWTH * name.size, &writer))
		return TP_ABSENT;
	while (sets.rest.size > 0)
		write_set(&writer, tp_der_enter(&sets));
	return tp_written(&writer);
}
