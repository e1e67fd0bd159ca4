/* The subject or issuer of a certificate as the text that rules are written for, such as
 * "C=NL, O=Example + OU=Sales, CN=example.org". */
#pragma once

#include "inspect/protocol/draft.h"

/* `name` is the contents of its sequence. The text is absent if that is. */
struct tp_bytes tp_name_text(struct tp_draft *draft, struct tp_bytes name);
