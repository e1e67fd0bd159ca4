/* What makes a cluster's secret good enough. */
#pragma once

/* What is wrong with it, as in "the secret ...", or NULL. It never quotes the secret. */
const char *tp_secret_fault(const char *secret);
