/* Finds rules that can never match, because one earlier rule matches all that they do. */
#pragma once

#include "policy/classifier.h"

/* The index of the first rule that covers this one, or `rule_count` if none does. Disabled rules,
 * and those that match nothing, are covered by none. */
size_t tp_find_covering_rule(const struct tp_classifier *classifier, size_t index);
