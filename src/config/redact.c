#include "config/redact.h"

#include "base/heap.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char secret_key[] = ",secret=";

/* DPDK ends a value at a comma, unless that is inside brackets. */
static const char *end_of_value(const char *text)
{
	bool in_brackets = false;

	for (; *text != '\0' && (*text != ',' || in_brackets); text++) {
		if (*text == '[' || *text == ']')
			in_brackets = *text == '[';
	}
	return text;
}

static json_t *redact_text(json_t *value)
{
	const char *rest = json_string_value(value), *secret = strstr(rest, secret_key);
	char *text = NULL;
	size_t size = 0, capacity = 0;

	if (secret == NULL)
		return json_copy(value);
	for (; secret != NULL; secret = strstr(rest, secret_key)) {
		size_t kept = (size_t)(secret - rest) + 1;

		text = tp_grow(text, &capacity, size + kept + sizeof(TP_REDACTED), 1);
		memcpy(text + size, rest, kept);
		memcpy(text + size + kept, TP_REDACTED, sizeof(TP_REDACTED));
		size += kept + strlen(TP_REDACTED);
		rest = end_of_value(secret + 1);
	}

	json_t *redacted = json_sprintf("%s%s", text, rest);
	free(text);
	return redacted;
}

static bool is_url(const char *text)
{
	return strncasecmp(text, "http://", strlen("http://")) == 0 ||
	       strncasecmp(text, "https://", strlen("https://")) == 0;
}

/* A list that is not public wants a password before the host, or a key in the query. People leave
 * a `/` or `?` in a password unescaped, so all before the last `@` may be one. */
static json_t *redact_url(const char *url)
{
	const char *authority = strchr(url, '/') + strlen("//");
	const char *at = strrchr(authority, '@'), *query = strchrnul(authority, '?');
	const char *host = at != NULL ? at : authority;

	if (host > query)
		return json_sprintf("%.*s" TP_REDACTED, (int)(authority - url), url);
	return json_sprintf("%.*s%s%.*s%s", (int)(authority - url), url,
			    at != NULL ? TP_REDACTED : "", (int)(query - host), host,
			    *query != '\0' ? "?" TP_REDACTED : "");
}

static bool is_key(const char *parent, const char *name)
{
	static const char *const names[] = {"pre-shared-key", "encryption-key", "integrity-key",
					    "shared-secret", "bind-password"};

	for (size_t i = 0; i < TP_COUNT(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return strcmp(parent, "cluster") == 0 && strcmp(name, "key") == 0;
}

/* The only list with keys inside is that of RADIUS servers. */
static json_t *hide_keys(const char *parent, const char *name, json_t *value)
{
	if (json_is_string(value) && is_key(parent, name))
		return json_string(TP_REDACTED);
	if (json_is_array(value) && strcmp(name, "servers") == 0)
		return tp_redact(value);
	if (!json_is_object(value))
		return json_incref(value);

	json_t *copy = json_object(), *child;
	const char *key;

	json_object_foreach (value, key, child)
		json_object_set_new(copy, key, hide_keys(name, key, child));
	return copy;
}

json_t *tp_hide_keys(const char *path, json_t *value)
{
	const char *slash = strrchr(path, '/');

	return hide_keys(strcmp(path, "cluster/key") == 0 ? "cluster" : "",
			 slash ? slash + 1 : path, value);
}

static json_t *redact(const char *parent, const char *name, json_t *value)
{
	const char *text = json_string_value(value);

	if (text != NULL && is_key(parent, name))
		return json_string(TP_REDACTED);
	if (text != NULL)
		return is_url(text) ? redact_url(text) : redact_text(value);

	json_t *copy = json_copy(value), *child;
	const char *key;
	size_t index;

	json_object_foreach (value, key, child)
		json_object_set_new(copy, key, redact(name, key, child));
	json_array_foreach (value, index, child)
		json_array_set_new(copy, index, redact("", "", child));
	return copy;
}

json_t *tp_redact(json_t *value)
{
	return redact("", "", value);
}
