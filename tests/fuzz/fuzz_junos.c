/* An SRX's configuration gives an error, or a valid document and an account of every statement. */
#include "config/load.h"
#include "input.h"
#include "junos/import.h"

#include <string.h>

void fuzz_start(void)
{
}

void fuzz_one(struct input input)
{
	json_auto_t *report = NULL;
	json_auto_t *document =
		tp_junos_import((const char *)input.bytes, input.size, NULL, &report);
	struct tp_problems problems = {0};
	json_t *statement;
	size_t index;

	assert_true((document == NULL) == (json_array_size(json_object_get(report, "errors")) > 0));
	if (!document)
		return;

	struct tp_config *config = tp_config_from_json(document, &problems);

	assert_non_null(config);
	tp_config_free(config);
	json_array_foreach (json_object_get(report, "statements"), index, statement)
		assert_true(strcmp(json_string_value(json_object_get(statement, "status")),
				   "translated") == 0 ||
			    json_is_string(json_object_get(statement, "reason")));
}
