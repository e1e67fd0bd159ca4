#include "config/console.h"

#include "config/account.h"
#include "config/literal.h"
#include "config/report.h"
#include "config/user_name.h"

static const char *text_at(const struct tp_node *record, const char *key)
{
	struct tp_node node = tp_node_get(record, key);

	return tp_node_text(&node);
}

struct tp_console_settings tp_console_settings_read(json_t *document)
{
	struct tp_node root = tp_node_root(document, NULL), console = tp_node_get(&root, "console");
	struct tp_node key = tp_node_get(&console, "private-key");

	return (struct tp_console_settings){
		.address = console.fits ? text_at(&console, "address") : NULL,
		.port = tp_node_setting(&console, "port"),
		.lifetime_s = tp_node_setting(&console, "lifetime"),
		.certificate = text_at(&console, "certificate"),
		.private_key = text_at(&key, "file") ?: text_at(&console, "certificate"),
		.admin_group = text_at(&console, "admin-group"),
		.reader_group = text_at(&console, "reader-group"),
	};
}

bool tp_is_loopback_text(const char *address)
{
	struct tp_address parsed;

	return tp_address_parse(address, &parsed) &&
	       (parsed.family == TP_IPV4 ? parsed.value >> 24 == 127 : parsed.value == 1);
}

static void check_group(const struct tp_node *console, const char *key)
{
	struct tp_node group = tp_node_get(console, key);
	json_auto_t *folded = tp_user_name_json(tp_node_text(&group));

	if (!folded)
		tp_complain(&group, "must be " TP_USER_NAME_RULE);
}

void tp_check_console(const struct tp_node *root)
{
	struct tp_node console = tp_node_get(root, "console"),
		       address = tp_node_get(&console, "address");
	struct tp_node certificate = tp_node_get(&console, "certificate"),
		       key = tp_node_get(&console, "private-key");
	struct tp_address unused;

	if (!console.fits)
		return;
	if (address.fits && tp_read_address(&address, &unused) && !certificate.value &&
	    !tp_is_loopback_text(tp_node_text(&address)))
		tp_complain(&address,
			    "anywhere but on loopback, the console needs a \"certificate\"");
	if (key.value && !certificate.value)
		tp_complain(&key, "goes with \"certificate\"");
	check_group(&console, "admin-group");
	check_group(&console, "reader-group");
}
