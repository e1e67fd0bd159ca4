/* The marks that rules leave for each other. */
#pragma once

#include "inspect/rules/match.h"

/* Whether the marks are as the rule asks. */
bool tp_marks_allow(const struct tp_rule *rule, const struct tp_subject *subject);
