/* The keywords that name a field of a message and test it in one. */
#include "inspect/rules/read/draft.h"

#include "base/heap.h"

#include <stdlib.h>
#include <time.h>

static bool add(struct tp_draft *draft, struct tp_check check)
{
	return tp_limit_to_field(draft, check.field) && tp_add_check(draft, check);
}

static bool compare(struct tp_draft *draft, char *value, int field, tp_number_reader *read)
{
	struct tp_check check = {TP_MESSAGE_NUMBER, .field = field};

	return tp_read_comparison(value, read, INT64_MAX, &check.comparison, draft->error) &&
	       add(draft, check);
}

static bool read_number(struct tp_draft *draft, char *value, int field)
{
	return compare(draft, value, field, tp_read_integer);
}

/* Seconds since 1970, or a date in UTC that is given as far down as one likes. */
static bool read_moment(const char *text, int64_t least, int64_t most, int64_t *seconds,
			struct tp_error *error)
{
	static const char *const formats[] = {
		"%Y",
		"%Y-%m",
		"%Y-%m-%d",
		"%Y-%m-%dT%H",
		"%Y-%m-%d %H",
		"%Y-%m-%dT%H:%M",
		"%Y-%m-%d %H:%M",
		"%Y-%m-%dT%H:%M:%S",
		"%Y-%m-%d %H:%M:%S",
	};

	for (size_t i = 0; strlen(text) >= 4 && i < TP_COUNT(formats); i++) {
		struct tm date = {.tm_mday = 1};
		const char *end = strptime(text, formats[i], &date);

		if (end && !*end && date.tm_year >= 70) {
			*seconds = timegm(&date);
			return true;
		}
	}
	return tp_read_integer(text, least, most, seconds, error) ||
	       tp_fail(error, "\"%.64s\" is not a date such as 2024-12-31T23:59:59", text);
}

static bool read_date(struct tp_draft *draft, char *value, int field)
{
	return compare(draft, value, field, read_moment);
}

static bool read_validity(struct tp_draft *draft, char *value TP_UNUSED, int is_valid)
{
	struct tp_check has_begun = {TP_MESSAGE_SECONDS_LEFT, TP_FIELD_TLS_NOT_BEFORE,
				     .comparison = {INT64_MIN, 0, false}};
	struct tp_check ends = {TP_MESSAGE_SECONDS_LEFT, TP_FIELD_TLS_NOT_AFTER,
				.comparison = {0, INT64_MAX, !is_valid}};

	return add(draft, ends) && (!is_valid || add(draft, has_begun));
}

static bool add_versions(struct tp_draft *draft, uint64_t versions)
{
	return add(draft, (struct tp_check){TP_MESSAGE_TLS_VERSIONS, TP_FIELD_TLS_VERSION,
					    ~versions, .comparison.is_negated = true});
}

static bool read_tls_version(struct tp_draft *draft, char *value, int field)
{
	static const struct tp_word versions[] = {
		{"1.0", 2}, {"1.1", 3}, {"1.2", 4}, {"1.3", 5}, {0}};
	int bit;

	if (!tp_unquote_if_quoted(&value, draft->error))
		return false;
	if (strncmp(value, "0x", 2) == 0)
		return read_number(draft, value, field);
	return tp_read_word(versions, value, &bit, draft->error) && add_versions(draft, 1U << bit);
}

static bool read_ssl_versions(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	static const struct tp_word versions[] = {
		{"sslv2", 0},  {"sslv3", 1},  {"tls1.0", 2}, {"tls1.1", 3},
		{"tls1.2", 4}, {"tls1.3", 5}, {0},
	};
	uint64_t named = 0, negated = 0;

	while (value) {
		char *name = tp_cut(&value, ",");
		uint64_t *set = tp_take(&name, "!") ? &negated : &named;
		int bit;

		if (!tp_read_word(versions, name, &bit, draft->error))
			return false;
		*set |= 1U << bit;
	}
	if (named && negated)
		return tp_fail(draft->error, "negate all of the versions, or none");
	return add_versions(draft, named ? named : ~negated);
}

/* These older keywords take their text with or without quotes. It stays with the storage. */
static struct tp_draft_step *add_text(struct tp_draft *draft, int field, const char *lead,
				      char *value)
{
	bool is_negated = tp_take(&value, "!");

	if (!tp_unquote_if_quoted(&value, draft->error))
		return NULL;

	char *quoted = tp_format("%s\"%s%s\"", is_negated ? "!" : "", lead, value);
	char *kept = tp_keep(draft->reader->storage, quoted, strlen(quoted) + 1);

	free(quoted);
	return tp_add_content(draft, tp_field_chain(draft, field), kept);
}

static bool read_part(struct tp_draft *draft, char *value, int field)
{
	return add_text(draft, field, "", value);
}

static bool read_whole(struct tp_draft *draft, char *value, int field)
{
	struct tp_draft_step *added = add_text(draft, field, "", value);

	if (!added)
		return false;
	added->step.content.is_at_end = added->step.content.is_bounded = true;
	added->step.content.span.constant = added->step.content.size;
	return true;
}

static bool read_ssh_version(struct tp_draft *draft, char *value, int field)
{
	if (strcmp(value, "2_compat") != 0)
		return read_whole(draft, value, field);

	struct tp_step step = {TP_STEP_REGEX, .regex = tp_read_regex(draft, "^(?:2|1\\.99$)", 0)};

	return step.regex && tp_add_step(draft, tp_field_chain(draft, field), step);
}

static bool read_file_name(struct tp_draft *draft, char *value, int is_extension)
{
	struct tp_draft_step *added =
		add_text(draft, TP_FIELD_FILE_NAME, is_extension ? "." : "", value);

	if (!added)
		return false;
	added->step.content.ignores_case = true;
	added->step.content.is_at_end = is_extension;
	return tp_leave_buffer(draft);
}

const struct tp_keyword tp_message_keywords[] = {
	{"dns.opcode", read_number, TP_WITH_VALUE, TP_FIELD_DNS_OPCODE},
	{"tls.cert_chain_len", read_number, TP_WITH_VALUE, TP_FIELD_TLS_CHAIN_LENGTH},
	{"tls_cert_notbefore", read_date, TP_WITH_VALUE, TP_FIELD_TLS_NOT_BEFORE},
	{"tls_cert_notafter", read_date, TP_WITH_VALUE, TP_FIELD_TLS_NOT_AFTER},
	{"tls_cert_valid", read_validity, TP_BARE, true},
	{"tls_cert_expired", read_validity, TP_BARE, false},
	{"tls.version", read_tls_version, TP_WITH_VALUE, TP_FIELD_TLS_VERSION},
	{"ssl_version", read_ssl_versions, TP_WITH_VALUE, 0},
	{"tls.subject", read_part, TP_WITH_VALUE, TP_FIELD_TLS_SUBJECT},
	{"tls.issuerdn", read_part, TP_WITH_VALUE, TP_FIELD_TLS_ISSUER},
	{"tls.fingerprint", read_part, TP_WITH_VALUE, TP_FIELD_TLS_FINGERPRINT},
	{"ssh.protoversion", read_ssh_version, TP_WITH_VALUE, TP_FIELD_SSH_VERSION},
	{"ssh.softwareversion", read_whole, TP_WITH_VALUE, TP_FIELD_SSH_SOFTWARE},
	{"filename", read_file_name, TP_WITH_VALUE, false},
	{"fileext", read_file_name, TP_WITH_VALUE, true},
	{0},
};
