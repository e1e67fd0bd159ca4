/* Finds the user's entry and groups as the searching account, and then binds as that entry. */
#include "config/feed_use.h"
#include "config/sign_in_file.h"
#include "control/users/back_end.h"

#include <fcntl.h>
#include <glib.h>
#include <openldap.h>
#include <unistd.h>

static bool succeeds(const struct tp_inquiry *inquiry, const char *step, int code)
{
	return code == LDAP_SUCCESS ||
	       tp_fail(inquiry->trouble, "%s failed: %s", step,
		       tp_tether_is_over(inquiry->tether) ? "it took too long"
							  : ldap_err2string(code));
}

/* A handle's TLS options start afresh, so no ldap.conf can weaken them. */
static bool set_options(const struct tp_inquiry *inquiry, LDAP *ldap)
{
	char *authorities = tp_list_path(inquiry->state_dir, inquiry->settings->ldap.authorities);
	bool is_set =
		access(authorities, R_OK) == 0 &&
		!ldap_set_option(ldap, LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3}) &&
		!ldap_set_option(ldap, LDAP_OPT_REFERRALS, LDAP_OPT_OFF) &&
		!ldap_set_option(ldap, LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_HARD}) &&
		!ldap_set_option(ldap, LDAP_OPT_X_TLS_PROTOCOL_MIN,
				 &(int){LDAP_OPT_X_TLS_PROTOCOL_TLS1_2}) &&
		!ldap_set_option(ldap, LDAP_OPT_X_TLS_CACERTFILE, authorities) &&
		!ldap_set_option(ldap, LDAP_OPT_X_TLS_NEWCTX, &(int){0});

	if (!is_set)
		tp_fail(inquiry->trouble, "cannot use the authorities in %s", authorities);
	free(authorities);
	return is_set;
}

/* With GnuTLS, libldap ignores the least version above, and leaks a list of versions if given one.
 * The names are such as TLS1.2 and TLSv1.2. */
static bool is_modern(const struct tp_inquiry *inquiry, LDAP *ldap)
{
	char *version = NULL;

	ldap_get_option(ldap, LDAP_OPT_X_TLS_VERSION, &version);

	bool is_fit = version && g_str_has_prefix(version, "TLS") &&
		      strverscmp(version + strcspn(version, "123456789"), "1.2") >= 0;

	ldap_memfree(version);
	return is_fit || tp_fail(inquiry->trouble, "it does not offer TLS 1.2 or later");
}

static bool secure(const struct tp_inquiry *inquiry, LDAP *ldap)
{
	return set_options(inquiry, ldap) &&
	       succeeds(inquiry, "TLS, with the check of its certificate and name,",
			inquiry->server->uses_starttls ? ldap_start_tls_s(ldap, NULL, NULL)
						       : ldap_install_tls(ldap)) &&
	       is_modern(inquiry, ldap);
}

static int bind_as(LDAP *ldap, const char *dn, char *password)
{
	struct berval credentials = {strlen(password), password};

	return ldap_sasl_bind_s(ldap, dn, LDAP_SASL_SIMPLE, &credentials, NULL, NULL, NULL);
}

static bool bind_searcher(const struct tp_inquiry *inquiry, LDAP *ldap)
{
	const struct tp_ldap_settings *settings = &inquiry->settings->ldap;
	struct tp_secret secret;
	bool is_bound = !settings->bind_dn ||
			(tp_secret_read(settings->bind_password, inquiry->state_dir,
					"the bind password's", 1, &secret, inquiry->trouble) &&
			 succeeds(inquiry, "binding as bind-dn",
				  bind_as(ldap, settings->bind_dn, secret.text)));

	explicit_bzero(&secret, sizeof(secret));
	return is_bound;
}

static void add_term(GString *filter, const char *attribute, struct berval *value)
{
	struct berval escaped = {0};

	ldap_bv2escaped_filter_value(value, &escaped);
	g_string_append_printf(filter, "(%s=%s)", attribute, escaped.bv_val ?: "");
	ber_memfree(escaped.bv_val);
}

static void add_text_term(GString *filter, const char *attribute, const char *text)
{
	add_term(filter, attribute, &(struct berval){strlen(text), (char *)text});
}

static int search(LDAP *ldap, const char *base, const char *filter, const char *attribute, int most,
		  LDAPMessage **found)
{
	return ldap_search_ext_s(ldap, base, LDAP_SCOPE_SUBTREE, filter,
				 (char *[]){(char *)attribute, NULL}, 0, NULL, NULL, NULL, most,
				 found);
}

/* A new array of those values that are names. */
static json_t *names_in(LDAP *ldap, LDAPMessage *entry, const char *attribute)
{
	struct berval **values = ldap_get_values_len(ldap, entry, attribute);
	json_t *names = json_array();

	for (size_t i = 0; values && values[i]; i++)
		json_array_append_new(names,
				      tp_name_from_server(values[i]->bv_val, values[i]->bv_len));
	ldap_value_free_len(values);
	return names;
}

/* A partial list fails, as the group that it lacks may be one that a policy denies. */
static json_t *find_groups(const struct tp_inquiry *inquiry, LDAP *ldap, const char *dn,
			   struct berval **names)
{
	const char *base = inquiry->settings->ldap.group_base;

	if (!base)
		return json_array();

	g_autoptr(GString) filter = g_string_new("(|");

	add_text_term(filter, "member", dn);
	add_text_term(filter, "uniqueMember", dn);
	/* memberUid minds case, so it is searched for as the entry spells it. */
	for (size_t i = 0; names[i]; i++)
		add_term(filter, "memberUid", names[i]);
	g_string_append_c(filter, ')');

	json_auto_t *groups = json_array();
	LDAPMessage *found = NULL;
	bool is_whole = succeeds(inquiry, "the search for groups",
				 search(ldap, base, filter->str, "cn", TP_MAX_USER_GROUPS, &found));

	for (LDAPMessage *entry = is_whole ? ldap_first_entry(ldap, found) : NULL; entry;
	     entry = ldap_next_entry(ldap, entry)) {
		json_auto_t *more = names_in(ldap, entry, "cn");

		json_array_extend(groups, more);
	}
	ldap_msgfree(found);
	return is_whole ? tp_groups_fold(groups, inquiry->trouble) : NULL;
}

/* Of an entry's several names, the first in order stands for it, whichever was typed. */
static json_t *name_of(const struct tp_inquiry *inquiry, LDAP *ldap, LDAPMessage *entry)
{
	json_auto_t *names = names_in(ldap, entry, inquiry->settings->ldap.user_attribute);
	json_auto_t *sorted = tp_groups_fold(names, inquiry->trouble);

	return json_incref(json_array_get(sorted, 0));
}

/* Searches for the name that was typed, and for any `others`, both as they are and folded. It
 * accepts if just one entry has any of them. The caller frees `found` in any case. */
static enum tp_verdict find_sole_entry(const struct tp_inquiry *inquiry, LDAP *ldap,
				       struct berval **others, LDAPMessage **found)
{
	const struct tp_ldap_settings *settings = &inquiry->settings->ldap;
	const char *attribute = settings->user_attribute;
	g_autoptr(GString) filter = g_string_new("(&(|");

	add_text_term(filter, attribute, inquiry->attempt->name);
	for (size_t i = 0; others && others[i]; i++) {
		json_auto_t *folded = tp_name_from_server(others[i]->bv_val, others[i]->bv_len);

		add_term(filter, attribute, others[i]);
		if (folded)
			add_text_term(filter, attribute, json_string_value(folded));
	}
	g_string_append_printf(filter, ")%s)", settings->user_filter);

	int code = search(ldap, settings->user_base, filter->str, attribute, 2, found);

	if (code == LDAP_SIZELIMIT_EXCEEDED)
		return TP_VERDICT_REFUSED;
	if (!succeeds(inquiry, "the search for the user", code))
		return TP_VERDICT_UNAVAILABLE;
	return ldap_count_entries(ldap, *found) == 1 ? TP_VERDICT_ACCEPTED : TP_VERDICT_REFUSED;
}

/* Any of an entry's names may give it its identity or a group, so it must share none of them. */
static enum tp_verdict judge(const struct tp_inquiry *inquiry, LDAP *ldap, const char *dn,
			     struct berval **names)
{
	struct tp_attempt *attempt = inquiry->attempt;
	LDAPMessage *found = NULL;

	/* An empty name or password would make it an anonymous bind, which succeeds. */
	if (!attempt->user || !names || !dn || !*dn || !*attempt->password)
		return TP_VERDICT_REFUSED;

	enum tp_verdict verdict = find_sole_entry(inquiry, ldap, names, &found);

	ldap_msgfree(found);
	if (verdict != TP_VERDICT_ACCEPTED)
		return verdict;
	attempt->groups = find_groups(inquiry, ldap, dn, names);
	if (!attempt->groups)
		return TP_VERDICT_UNAVAILABLE;

	int code = bind_as(ldap, dn, attempt->password);

	if (succeeds(inquiry, "binding as the user", code))
		return TP_VERDICT_ACCEPTED;
	return LDAP_API_ERROR(code) || code == LDAP_BUSY || code == LDAP_UNAVAILABLE
		       ? TP_VERDICT_UNAVAILABLE
		       : TP_VERDICT_REFUSED;
}

static enum tp_verdict find_user(const struct tp_inquiry *inquiry, LDAP *ldap)
{
	LDAPMessage *found = NULL;
	enum tp_verdict verdict = find_sole_entry(inquiry, ldap, NULL, &found);

	if (verdict == TP_VERDICT_ACCEPTED) {
		LDAPMessage *entry = ldap_first_entry(ldap, found);
		char *dn = ldap_get_dn(ldap, entry);
		struct berval **names =
			ldap_get_values_len(ldap, entry, inquiry->settings->ldap.user_attribute);

		inquiry->attempt->user = name_of(inquiry, ldap, entry);
		verdict = judge(inquiry, ldap, dn, names);
		ldap_value_free_len(names);
		ldap_memfree(dn);
	}
	ldap_msgfree(found);
	return verdict;
}

/* libldap's first calls are not safe among threads. */
static void start_library(void)
{
	ldap_get_option(NULL, LDAP_OPT_PROTOCOL_VERSION, &(int){0});
}

enum tp_verdict tp_ask_ldap(const struct tp_inquiry *inquiry)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *host = inquiry->server->certificate_name;
	g_autofree char *url =
		g_strdup_printf(strchr(host, ':') ? "ldap://[%s]" : "ldap://%s", host);
	int socket = fcntl(inquiry->tether->socket, F_DUPFD_CLOEXEC, 0);
	enum tp_verdict verdict = TP_VERDICT_UNAVAILABLE;
	LDAP *ldap = NULL;

	pthread_once(&once, start_library);
	if (!succeeds(inquiry, "starting libldap",
		      socket < 0 ? LDAP_LOCAL_ERROR
				 : ldap_init_fd(socket, LDAP_PROTO_TCP, url, &ldap))) {
		if (socket >= 0)
			close(socket);
		return verdict;
	}
	*inquiry->is_alive = secure(inquiry, ldap) && bind_searcher(inquiry, ldap);
	if (*inquiry->is_alive)
		verdict = find_user(inquiry, ldap);
	ldap_unbind_ext_s(ldap, NULL, NULL);
	return verdict;
}
