/* Which member of a cluster this host is. */
#include "config/host.h"

#include "base/log.h"
#include "config/state_file.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>

enum {
	NOTE_VERSION = 1,
};

static struct tp_state_file note_in(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", "member.json", false};
}

/* NULL unless the note is whole, and of this cluster. The host's addresses can replace a bad one.
 */
static const struct tp_member_config *noted_member(const struct tp_cluster_config *cluster,
						   const char *state_dir)
{
	const struct tp_member_config *member = NULL;
	const char *cluster_name, *name;
	struct tp_error ignored;
	FILE *stream;
	int version;

	if (!tp_state_file_open(note_in(state_dir), &stream, &ignored) || stream == NULL)
		return NULL;

	json_t *note = json_loadf(stream, 0, NULL);
	bool applies = json_unpack(note, "{si ss ss}", "version", &version, "cluster",
				   &cluster_name, "member", &name) == 0 &&
		       version == NOTE_VERSION && strcmp(cluster_name, cluster->name) == 0;

	for (size_t i = 0; applies && i < cluster->member_count; i++)
		if (strcmp(cluster->members[i].name, name) == 0)
			member = &cluster->members[i];
	json_decref(note);
	fclose(stream);
	return member;
}

static bool write_note(FILE *stream, const void *note)
{
	return json_dumpf(note, stream, 0) == 0 && fputc('\n', stream) != EOF;
}

static bool is_address(const struct sockaddr *held, struct tp_address address)
{
	size_t size = tp_family_bits(address.family) / 8;
	const uint8_t *bytes;
	tp_u128 value = 0;

	if (held == NULL || held->sa_family != (address.family == TP_IPV4 ? AF_INET : AF_INET6))
		return false;
	if (address.family == TP_IPV4)
		bytes = (const uint8_t *)&((const struct sockaddr_in *)held)->sin_addr;
	else
		bytes = ((const struct sockaddr_in6 *)held)->sin6_addr.s6_addr;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value == address.value;
}

static bool has_any(const struct ifaddrs *held, const struct tp_address *addresses, size_t count)
{
	for (; held != NULL; held = held->ifa_next)
		for (size_t i = 0; i < count; i++)
			if (is_address(held->ifa_addr, addresses[i]))
				return true;
	return false;
}

bool tp_cluster_recognise(const struct tp_cluster_config *cluster, const char *state_dir,
			  const struct tp_member_config **member, struct tp_error *error)
{
	struct ifaddrs *held = NULL;
	int failure = getifaddrs(&held) == 0 ? 0 : errno;
	size_t matches = 0;

	for (size_t i = 0; i < cluster->member_count; i++) {
		if (has_any(held, cluster->members[i].addresses, cluster->path_count)) {
			*member = &cluster->members[i];
			matches++;
		}
	}
	freeifaddrs(held);
	if (matches != 1)
		*member = noted_member(cluster, state_dir);
	if (*member == NULL && failure != 0)
		tp_fail(error, "cannot list this host's addresses: %s", strerror(failure));
	else if (*member == NULL)
		tp_fail(error,
			"this host has the addresses of %s of cluster \"%s\", so it cannot tell "
			"which it is; "
			"give it those of one entry of cluster.members",
			matches == 0 ? "no member" : "more than one member", cluster->name);
	return *member != NULL;
}

bool tp_cluster_identify(const struct tp_cluster_config *cluster, const char *state_dir,
			 const struct tp_member_config **member, struct tp_error *error)
{
	struct tp_error trouble;

	if (!tp_cluster_recognise(cluster, state_dir, member, error))
		return false;
	if (noted_member(cluster, state_dir) == *member)
		return true;

	json_t *note = json_pack("{si ss ss}", "version", NOTE_VERSION, "cluster", cluster->name,
				 "member", (*member)->name);

	/* The other daemon may be writing the same note, which makes one of the two fail. */
	if (!tp_state_file_replace(note_in(state_dir), write_note, note, &trouble) &&
	    noted_member(cluster, state_dir) != *member)
		tp_log("%s", trouble.text);
	json_decref(note);
	return true;
}

struct tp_config *tp_config_for_host(json_t *document, const char *state_dir, const char *member,
				     struct tp_error *error)
{
	struct tp_problems problems = {0};
	struct tp_config *outline = tp_config_membership(document, &problems), *config = NULL;
	const struct tp_member_config *found;

	if (outline != NULL && outline->cluster.name == NULL)
		config = tp_config_from_json(document, &problems);
	else if (outline != NULL && member != NULL)
		config = tp_config_for_member(document, member, &problems);
	else if (outline != NULL &&
		 tp_cluster_identify(&outline->cluster, state_dir, &found, error))
		config = tp_config_for_member(document, found->name, &problems);
	if (problems.count > 0)
		tp_problems_summarise(&problems, error);
	tp_problems_clear(&problems);
	tp_config_free(outline);
	return config;
}
