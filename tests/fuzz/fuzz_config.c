/* An input is a file, read both as a configuration and as a stored revision. A revision may also
 * have "edits", in the form of a diff's changes, which are made to its configuration. */
#include "config/diff.h"
#include "config/path.h"
#include "config/redact.h"
#include "config/revision.h"
#include "config/schema.h"
#include "fuzz/input.h"
#include "fuzz/json_mutator.h"

#include <stdlib.h>
#include <string.h>

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* A refusal has its reasons, which all survive as JSON, and a success has none. */
static bool explained(bool succeeded, struct tp_problems *problems)
{
	json_t *listed = tp_problems_to_json(problems);

	assert_int_equal(succeeded, problems->count == 0);
	assert_int_equal(json_array_size(listed), problems->count);
	json_decref(listed);
	tp_problems_clear(problems);
	return succeeded;
}

static bool is_valid(json_t *document)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);
	bool loaded = explained(config != NULL, &problems);

	tp_config_free(config);
	return loaded;
}

static bool apply(json_t *document, const json_t *change)
{
	const char *op = text_at(change, "op") ?: "", *path = text_at(change, "path") ?: "";
	struct tp_position position = {text_at(change, "before"), text_at(change, "after")};
	json_t *value = json_object_get(change, "new") ?: json_null();
	struct tp_problems problems = {0};

	if (strcmp(op, "remove") == 0)
		return explained(tp_path_delete(document, path, &problems), &problems);
	if (strcmp(op, "move") == 0)
		return explained(tp_path_move(document, path, position, &problems), &problems);
	if (position.before || strcmp(op, "insert") == 0)
		return explained(tp_path_insert(document, path, value, position, &problems),
				 &problems);
	return explained(tp_path_set(document, path, value, &problems), &problems);
}

static void check_diff_leads_there(json_t *from, json_t *to)
{
	json_t *changes = tp_config_diff(from, to), *patched = json_copy(from);

	for (size_t i = 0; i < json_array_size(changes); i++)
		assert_true(apply(patched, json_array_get(changes, i)));
	json_decref(changes);

	/* Differences hide the cluster's key. */
	json_t *key = json_object_get(json_object_get(to, "cluster"), "key");
	if (json_is_string(key))
		assert_true(tp_path_set(patched, "cluster/key", key, &(struct tp_problems){0}));
	changes = tp_config_diff(patched, to);
	assert_int_equal(json_array_size(changes), 0);
	json_decref(changes);
	json_decref(patched);
}

/* No edit shows in a shallow copy, and one that fails shows nowhere. */
static void check_edits(json_t *document, bool was_valid, const json_t *edits)
{
	json_t *edited = json_copy(document), *original = json_deep_copy(document);

	for (size_t i = 0; i < json_array_size(edits); i++) {
		json_t *before = json_copy(edited);

		assert_true(apply(edited, json_array_get(edits, i)) || json_equal(edited, before));
		json_decref(before);
	}
	assert_true(json_equal(document, original));
	if (is_valid(edited) && was_valid)
		check_diff_leads_there(document, edited);
	json_decref(original);
	json_decref(edited);
}

static void check_storing(json_t *document)
{
	FILE *file = fmemopen(NULL, 1 << 16, "w+");
	struct tp_error error;

	if (tp_revision_write(file, document, &(struct tp_revision_note){.user = "user"}) &&
	    fseek(file, 0, SEEK_SET) == 0) {
		json_t *stored = tp_revision_read_config(file, "", &error);

		rewind(file);

		json_t *head = tp_revision_read_head(file, "", &error);

		assert_true(json_equal(stored, document));
		assert_string_equal(text_at(head, "user"), "user");
		json_decref(head);
		json_decref(stored);
	}
	fclose(file);
}

static void check_redaction(json_t *document)
{
	json_t *once = tp_redact(document), *twice = tp_redact(once);

	assert_true(json_equal(once, twice));
	json_decref(twice);
	json_decref(once);
}

/* The configuration, or NULL if the file is no revision. */
static json_t *read_revision(const char *path)
{
	FILE *file = fopen(path, "re");
	struct tp_error error;
	json_t *document = tp_revision_read_config(file, path, &error);

	rewind(file);

	json_t *head = tp_revision_read_head(file, path, &error);

	tp_revision_deadline(head);
	json_decref(head);
	fclose(file);
	return document;
}

void fuzz_start(void)
{
	learn_words(tp_config_schema());
	learn_words(json_pack("[sssssssssssssss]", "any", "any-ipv4", "any-ipv6", "0.0.0.0/0",
			      "::/0", "255.255.255.255", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
			      "fe80::1", "tcp/0-65535", "icmp/8", "ip/47", "02:00:00:00:00:01",
			      "feed/bad", "country/DE", "net_memif0,secret=[a,b]"));
}

void fuzz_one(struct input input)
{
	struct tp_problems problems = {0};
	const char *path = file_of(input);
	json_t *whole = tp_config_read_file(path, &problems);
	json_t *document = read_revision(path) ?: json_incref(whole);
	json_t *edits = json_object_get(whole, "edits");
	bool has_loaded = explained(whole != NULL, &problems) && is_valid(document);

	if (has_loaded) {
		check_storing(document);
		check_redaction(document);
	}
	if (edits)
		check_edits(document, has_loaded, edits);
	json_decref(document);
	json_decref(whole);
}
