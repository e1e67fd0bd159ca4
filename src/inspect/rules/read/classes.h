/* The classtypes that rules can name, in any case. Their texts last as long as the storage. */
#pragma once

#include "inspect/rules/read/index.h"
#include "inspect/rules/storage.h"

enum {
	TP_DEFAULT_RULE_PRIORITY = 3
};

struct tp_class {
	const char *name, *category;
	uint8_t priority;
};

struct tp_classes {
	struct tp_rule_storage *storage;
	struct tp_index by_name;
};

/* The customary ones, then those of the file, if there is one. Clear it even after a failure. */
bool tp_classes_start(struct tp_classes *classes, struct tp_rule_storage *storage,
		      const char *folder, const char *path, struct tp_error *error);
void tp_classes_clear(struct tp_classes *classes);

const struct tp_class *tp_classes_find(const struct tp_classes *classes, const char *name);
/* As in Suricata, a rule may name a class that nobody has described. It is known from then on. */
const struct tp_class *tp_classes_use(struct tp_classes *classes, const char *name);
