/* The country database's place, and the codes that rules name. */
#include "config/loader.h"

#include <string.h>
#include <strings.h>

/* What people write for a country that ISO 3166 calls something else. */
static const struct {
	const char *written, *meant;
} customs[] = {{"UK", "GB"}, {"EL", "GR"}};

void tp_load_countries(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node countries = tp_node_get(root, "countries");
	struct tp_node file = tp_node_get(&countries, "file");

	loader->has_countries = countries.value != NULL;
	loader->config->countries_file = tp_storage_copy(loader->storage, tp_node_text(&file));
}

static tp_country likely_meant(const char *code)
{
	for (size_t i = 0; i < sizeof(customs) / sizeof(*customs); i++)
		if (strcasecmp(code, customs[i].written) == 0)
			code = customs[i].meant;
	return tp_country_parse(code, strlen(code));
}

bool tp_read_country(const struct tp_loader *loader, const struct tp_node *node, const char *code,
		     struct tp_list_choice *choice)
{
	tp_country country = likely_meant(code);

	if (!tp_country_is_assigned(country))
		return tp_complain(node,
				   "unknown country \"%s\"; expected a two-letter code of "
				   "ISO 3166, such as DE",
				   code);
	if (strcmp(code, tp_country_text(country).text) != 0)
		return tp_complain(node, "unknown country \"%s\"; did you mean \"%s\"?", code,
				   tp_country_text(country).text);
	if (!loader->has_countries)
		return tp_complain(node, "country/%s needs a database; name one in countries.file",
				   code);
	tp_list_choice_add_country(choice, country);
	return true;
}
