/* The `feeds` key. */
#include "config/feed_kind.h"
#include "config/loader.h"
#include "config/redact.h"

#include <string.h>
#include <strings.h>

static bool has_host_after(const char *url, const char *scheme)
{
	size_t length = strlen(scheme);

	return strncasecmp(url, scheme, length) == 0 && strcspn(url + length, "/?#") > 0;
}

static const char *read_url(const struct tp_node *feed)
{
	struct tp_node node = tp_node_get(feed, "url");
	const char *url = tp_node_text(&node);

	if (url == NULL)
		return NULL;
	if (!has_host_after(url, "http://") && !has_host_after(url, "https://"))
		tp_complain(&node, "a URL starts with http:// or https:// and a host; "
				   "a local list goes in \"file\"");
	else if (strpbrk(url, " \t\r\n") != NULL)
		tp_complain(&node, "a URL holds no white space; write a space as %%20");
	else if (strstr(url, TP_REDACTED) != NULL)
		tp_complain(&node, "the secret was hidden in this copy; put the real one back");
	return url;
}

static void load_feed(struct tp_loader *loader, const struct tp_node *node,
		      struct tp_feed_config *feed)
{
	struct tp_node file = tp_node_get(node, "file");

	feed->name = tp_storage_copy(loader->storage, node->key);
	feed->file = tp_storage_copy(loader->storage, tp_node_text(&file));
	feed->url = tp_storage_copy(loader->storage, read_url(node));
	feed->refresh_s = tp_node_setting(node, "refresh");
	feed->type = tp_node_setting(node, "type");
	if (feed->file != NULL && feed->url != NULL)
		tp_complain(node, "a feed has a \"file\" or a \"url\", not both");
}

void tp_load_feeds(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "feeds");

	loader->feeds = tp_names_of(&map, "feed");
	config->feed_count = tp_node_count(&map);
	config->feeds =
		tp_storage_allocate(loader->storage, config->feed_count, sizeof(*config->feeds));
	for (struct tp_node node = {0}; tp_node_next(&map, &node);)
		load_feed(loader, &node, &config->feeds[node.index]);
}

bool tp_resolve_feed(const struct tp_loader *loader, const struct tp_node *node, const char *name,
		     enum tp_feed_type type, unsigned *position)
{
	if (!tp_names_resolve(&loader->feeds, node, name, position))
		return false;

	enum tp_feed_type found = loader->config->feeds[*position].type;

	if (found != type)
		tp_complain(node,
			    "feed/%s holds %s, but this takes a feed whose \"type\" is \"%s\"",
			    name, tp_feed_kind(found)->name, tp_feed_kind(type)->name);
	return found == type;
}
