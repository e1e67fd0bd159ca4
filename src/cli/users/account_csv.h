/* Reads accounts from a CSV file as people save it: UTF-8, or UTF-16 with its mark; commas,
 * semicolons or tabs; and a header, perhaps below a title, with its columns in any order or case.
 * No message quotes a cell that could be a password. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* A new object, or NULL and an error that names the line. Its "accounts" are {"user", "password"
 * or "password-hash", "groups"?}, and "ignored" lists the titles of other columns. */
json_t *tp_account_csv_read(const char *bytes, size_t size, struct tp_error *error);
