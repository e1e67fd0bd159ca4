/* The applications that every SRX knows. */
#pragma once

struct tp_srx_predefined {
	const char *name; /* After "junos-". */
	const char *match; /* Turnpike's literals, with spaces between them. */
	const char *gateway; /* Empty for one that only the SRX has. */
};

/* NULL if the name is not known, or stands for more than ports, as those of RPC programs do. */
const struct tp_srx_predefined *tp_srx_predefined(const char *name);
