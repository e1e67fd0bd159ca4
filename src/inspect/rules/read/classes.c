#include "inspect/rules/read/classes.h"

#include "base/heap.h"
#include "inspect/rules/ascii.h"
#include "inspect/rules/read/lines.h"
#include "inspect/rules/read/words.h"

#include <stdlib.h>

/* Log pipelines match on the categories, so they are spelt as is the custom. */
static const struct tp_class customary[] = {
	{"attempted-admin", "Attempted Administrator Privilege Gain", 1},
	{"attempted-dos", "Attempted Denial of Service", 2},
	{"attempted-recon", "Attempted Information Leak", 2},
	{"attempted-user", "Attempted User Privilege Gain", 1},
	{"bad-unknown", "Potentially Bad Traffic", 2},
	{"coin-mining", "Crypto Currency Mining Activity Detected", 2},
	{"command-and-control", "Malware Command and Control Activity Detected", 1},
	{"credential-theft", "Successful Credential Theft Detected", 1},
	{"default-login-attempt", "Attempt to login by a default username and password", 2},
	{"denial-of-service", "Detection of a Denial of Service Attack", 2},
	{"domain-c2", "Domain Observed Used for C2 Detected", 1},
	{"exploit-kit", "Exploit Kit Activity Detected", 1},
	{"external-ip-check", "Device Retrieving External IP Address Detected", 2},
	{"icmp-event", "Generic ICMP event", 3},
	{"inappropriate-content", "Inappropriate Content was Detected", 1},
	{"misc-activity", "Misc activity", 3},
	{"misc-attack", "Misc Attack", 2},
	{"network-scan", "Detection of a Network Scan", 3},
	{"non-standard-protocol", "Detection of a non-standard protocol or event", 2},
	{"not-suspicious", "Not Suspicious Traffic", 3},
	{"policy-violation", "Potential Corporate Privacy Violation", 1},
	{"protocol-command-decode", "Generic Protocol Command Decode", 3},
	{"pup-activity", "Possibly Unwanted Program Detected", 2},
	{"rpc-portmap-decode", "Decode of an RPC Query", 2},
	{"shellcode-detect", "Executable code was detected", 1},
	{"social-engineering", "Possible Social Engineering Attempted", 2},
	{"string-detect", "A suspicious string was detected", 3},
	{"successful-admin", "Successful Administrator Privilege Gain", 1},
	{"successful-dos", "Denial of Service", 2},
	{"successful-recon-largescale", "Large Scale Information Leak", 2},
	{"successful-recon-limited", "Information Leak", 2},
	{"successful-user", "Successful User Privilege Gain", 1},
	{"suspicious-filename-detect", "A suspicious filename was detected", 2},
	{"suspicious-login", "An attempted login using a suspicious username was detected", 2},
	{"system-call-detect", "A system call was detected", 2},
	{"targeted-activity", "Targeted Malicious Activity was Detected", 1},
	{"tcp-connection", "A TCP connection was detected", 4},
	{"trojan-activity", "A Network Trojan was detected", 1},
	{"unknown", "Unknown Traffic", 3},
	{"unsuccessful-user", "Unsuccessful User Privilege Gain", 1},
	{"unusual-client-port-connection", "A client was using an unusual port", 2},
	{"web-application-activity", "access to a potentially vulnerable web application", 2},
	{"web-application-attack", "Web Application Attack", 1},
};

static char *lowered(const char *name)
{
	char *copy = tp_format("%s", name);

	for (char *at = copy; *at; at++)
		*at = (char)tp_lower(*at);
	return copy;
}

static const struct tp_class *add(struct tp_classes *classes, const char *name,
				  const char *category, uint8_t priority)
{
	char *key = lowered(name);
	struct tp_class class = {tp_keep_text(classes->storage, key),
				 tp_keep_text(classes->storage, category), priority};
	const struct tp_class *kept = tp_keep(classes->storage, &class, sizeof(class));

	tp_index_put(&classes->by_name, tp_name(key), kept);
	free(key);
	return kept;
}

static bool take_line(void *classes, char *text, unsigned number, struct tp_error *error)
{
	bool has_lead = text && tp_take(&text, "config") && tp_take(&text, "classification") &&
			tp_take(&text, ":");
	char *name = has_lead ? tp_cut(&text, ",") : NULL;
	char *comma = name && text ? strrchr(text, ',') : NULL;
	uint32_t priority;

	if (!comma || !*name || !tp_read_u32(tp_trim(comma + 1), 1, UINT8_MAX, &priority, error))
		return tp_fail(error,
			       "line %u is not \"config classification: NAME,CATEGORY,PRIORITY\" "
			       "with a priority from 1 to 255",
			       number);
	*comma = '\0';
	add(classes, name, tp_trim(text), (uint8_t)priority);
	return true;
}

bool tp_classes_start(struct tp_classes *classes, struct tp_rule_storage *storage,
		      const char *folder, const char *path, struct tp_error *error)
{
	*classes = (struct tp_classes){.storage = storage};
	for (size_t i = 0; i < TP_COUNT(customary); i++)
		tp_index_put(&classes->by_name, tp_name(customary[i].name), &customary[i]);
	return !path || tp_read_lines(folder, path, take_line, classes, error);
}

void tp_classes_clear(struct tp_classes *classes)
{
	tp_index_clear(&classes->by_name);
}

const struct tp_class *tp_classes_find(const struct tp_classes *classes, const char *name)
{
	char *key = lowered(name);
	const struct tp_class *class = tp_index_find(&classes->by_name, tp_name(key));

	free(key);
	return class;
}

const struct tp_class *tp_classes_use(struct tp_classes *classes, const char *name)
{
	const struct tp_class *class = tp_classes_find(classes, name);

	return class ? class : add(classes, name, "Unknown Classtype", TP_DEFAULT_RULE_PRIORITY);
}
