#include "control/tenants/roster.h"

#include "base/heap.h"
#include "config/tenant_part.h"

#include <stdio.h>
#include <string.h>

static gid_t group_at(const json_t *entry, const char *key)
{
	const char *name = json_string_value(json_object_get(entry, key));

	return name ? tp_access_find_group(name) : TP_NO_GROUP;
}

struct tp_roster *tp_roster_read(const struct tp_head *head)
{
	json_t *tenants = head->is_valid ? json_object_get(head->document, "tenants") : NULL,
	       *value;
	struct tp_roster *roster = tp_allocate(
		1, sizeof(*roster) + json_object_size(tenants) * sizeof(struct tp_roster_entry));
	const char *name;

	json_object_foreach (tenants, name, value) {
		struct tp_roster_entry *entry = &roster->entries[roster->count++];

		snprintf(entry->name, sizeof(entry->name), "%s", name);
		entry->access.admin_group = group_at(value, "admin-group");
		entry->access.reader_group = group_at(value, "reader-group");
		entry->confirm_by = tp_tenant_part_of(head->document, name).until;
	}
	return roster;
}

const struct tp_roster_entry *tp_roster_find(const struct tp_roster *roster, const char *name)
{
	for (size_t i = 0; i < roster->count; i++)
		if (strcmp(roster->entries[i].name, name) == 0)
			return &roster->entries[i];
	return NULL;
}

const struct tp_roster_entry *tp_roster_overdue(const struct tp_roster *roster)
{
	time_t now = time(NULL);

	for (size_t i = 0; i < roster->count; i++)
		if (roster->entries[i].confirm_by != 0 && now >= roster->entries[i].confirm_by)
			return &roster->entries[i];
	return NULL;
}

size_t tp_roster_count_for(const struct tp_roster *roster, const struct tp_credentials *peer,
			   const struct tp_roster_entry **last)
{
	size_t count = 0;

	for (size_t i = 0; i < roster->count; i++) {
		const struct tp_roster_entry *entry = &roster->entries[i];

		if (tp_credentials_in_group(peer, entry->access.admin_group) ||
		    tp_credentials_in_group(peer, entry->access.reader_group)) {
			*last = entry;
			count++;
		}
	}
	return count;
}
