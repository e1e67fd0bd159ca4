/* Messages for the operator: one line each on standard error, after the program's name. Control
 * characters are escaped, so that quoted text cannot forge a line. Not for packet cores. */
#pragma once

void tp_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
