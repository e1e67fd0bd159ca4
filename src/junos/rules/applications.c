/* Applications and their sets become services. */
#include "config/model.h"
#include "junos/rules/objects.h"
#include "junos/rules/predefined.h"
#include "junos/rules/rules.h"
#include "junos/values.h"

static const char *define(struct tp_srx_system *system, const char *wanted, json_t *service)
{
	const char *name = tp_srx_name(system, "application", wanted, NULL);

	json_object_set_new(tp_srx_map(system->config, "services"), name, service);
	return name;
}

const char *tp_srx_add_service(struct tp_srx_system *system, const char *wanted, json_t *match,
			       json_t *source_ports)
{
	return define(system, wanted,
		      json_pack("{so so*}", "match", match, "source-port", source_ports));
}

static json_t *predefined_service(const struct tp_srx_predefined *known)
{
	g_auto(GStrv) literals = g_strsplit(known->match, " ", 0);
	json_t *service = json_object();

	for (char **literal = literals; *literal; literal++)
		tp_srx_append(tp_srx_list(service, "match"), *literal);
	if (known->gateway && *known->gateway != '\0')
		tp_srx_put(service, "gateway", known->gateway);
	return service;
}

/* The SRX reads FTP and TFTP on their own ports unless it is told not to. */
static void set_gateway(struct tp_srx_file *file, json_t *service, const struct tp_srx_node *term)
{
	struct tp_srx_node *given =
		tp_srx_value(file, term, "application-protocol") ?: tp_srx_value(file, term, "alg");
	const json_t *match = json_object_get(service, "match");

	if (!given)
		tp_srx_put(service, "gateway",
			   tp_srx_has(match, "tcp/21")   ? "ftp"
			   : tp_srx_has(match, "udp/69") ? "tftp"
							 : NULL);
	else if (tp_srx_among(given->word, "ftp tftp sip"))
		tp_srx_put(service, "gateway", given->word);
	else if (tp_srx_among(given->word, "ignore none"))
		json_object_del(service, "gateway");
	else
		tp_srx_lack(given,
			    "only FTP, TFTP and SIP have gateways; this is matched by its ports");
}

static void set_timeout(struct tp_srx_file *file, json_t *service, const struct tp_srx_node *term)
{
	struct tp_srx_node *given = tp_srx_value(file, term, "inactivity-timeout");
	unsigned seconds = tp_srx_is(given, "never")
				   ? UINT32_MAX
				   : tp_srx_number(file, term, "inactivity-timeout", UINT32_MAX, 0);

	if (seconds > TP_MAX_TIMEOUT_S)
		tp_srx_lack(given, "a session ends after 7 days without a packet");
	if (seconds != 0)
		json_object_set_new(service, "timeout",
				    json_integer(MIN(seconds, TP_MAX_TIMEOUT_S)));
}

/* To the SRX, port 0 is any. A port that the protocol does not have stays unread. */
static bool read_ports(struct tp_srx_file *file, const struct tp_srx_node *term, const char *key,
		       unsigned protocol, struct tp_range *ports)
{
	const struct tp_srx_node *list = tp_srx_peek(file, term, key);

	if (!list || !list->first ||
	    (!tp_srx_has_ports(protocol) && !tp_srx_among(list->first->word, "0 0-65535")))
		return false;
	return tp_srx_ports(file, tp_srx_value(file, term, key), ports) && ports->last != 0 &&
	       ports->last - ports->first < UINT16_MAX;
}

static void set_match(struct tp_srx_file *file, json_t *service, const struct tp_srx_node *term,
		      unsigned protocol)
{
	struct tp_srx_node *type =
		tp_srx_is_icmp(protocol)
			? tp_srx_value(file, term,
				       protocol == TP_SRX_ICMP ? "icmp-type" : "icmp6-type")
			: NULL;
	struct tp_range numbers;
	bool is_narrow = type ? tp_srx_icmp_types(file, type, protocol, &numbers)
			      : read_ports(file, term, "destination-port", protocol, &numbers) &&
					 tp_srx_has_ports(protocol);

	json_object_set_new(
		service, "match",
		json_pack("[s]", protocol == 0 ? "any"
					       : tp_srx_service_text(file, protocol,
								     is_narrow ? &numbers : NULL)));
	if (read_ports(file, term, "source-port", protocol, &numbers))
		tp_srx_put(service, "source-port", tp_srx_range_text(file, numbers));
}

/* NULL if it is not known what the term matches. What is written of a predefined application only
 * amends it, so there a protocol without a port is not all of that protocol. */
static json_t *service_of(struct tp_srx_file *file, struct tp_srx_node *term,
			  const char *application)
{
	struct tp_srx_node *protocol = tp_srx_value(file, term, "protocol");
	const struct tp_srx_predefined *known = tp_srx_predefined(application);
	bool has_port = tp_srx_peek(file, term, "destination-port");
	struct tp_range number;
	json_t *service;

	if (known && !has_port) {
		service = predefined_service(known);
	} else if (protocol && (has_port || !g_str_has_prefix(application, "junos-")) &&
		   tp_srx_protocols(file, protocol, &number)) {
		service = json_object();
		set_match(file, service, term, (unsigned)number.first);
	} else {
		return NULL;
	}
	set_gateway(file, service, term);
	set_timeout(file, service, term);
	tp_srx_describe(file, service, term);
	return service;
}

/* Returns the service if it is whole. Otherwise its ports only bound what the term matches. */
static json_t *read_term(struct tp_srx_file *file, struct tp_srx_node *term,
			 const char *application, struct tp_srx_union *members)
{
	json_auto_t *service = service_of(file, term, application);
	const struct tp_srx_node *unread = tp_srx_unread(term);

	if (!service) {
		const char *lack = tp_srx_text(
			file, "the application \"%s\" lacks its protocol or port", application);

		tp_srx_lack(term, lack);
		tp_srx_union_add(members, &(struct tp_srx_object){.lack = lack});
		return NULL;
	}
	if (!unread)
		return json_incref(service);

	struct tp_srx_object part = {
		.lack = tp_srx_text(file, "the application \"%s\" matches on %s", application,
				    tp_srx_path_text(file, term, unread)),
		.bound = json_object_get(service, "match")};

	tp_srx_lack(term, tp_srx_text(file, "a service cannot match on %s",
				      tp_srx_path_text(file, term, unread)));
	tp_srx_union_add(members, &part);
	return NULL;
}

static void add_term(struct tp_srx_system *system, struct tp_srx_node *term,
		     const char *application, struct tp_srx_union *members)
{
	json_auto_t *service = read_term(system->file, term, application, members);
	const char *entry = json_string_value(json_array_get(json_object_get(service, "match"), 0));

	if (json_object_size(service) > 1 || json_array_size(json_object_get(service, "match")) > 1)
		entry = define(
			system, tp_srx_text(system->file, "%s-%s", application, term->word),
			tp_srx_trace(system->import, json_incref(service), term, TP_SRX_FAIL));
	if (service)
		tp_srx_union_add(members, &(struct tp_srx_object){.name = entry});
}

static const struct tp_srx_object *translate(struct tp_srx_system *system, struct tp_srx_node *node)
{
	struct tp_srx_file *file = system->file;
	bool is_new, is_set = tp_srx_is(node->parent, "application-set");
	struct tp_srx_object *object = tp_srx_object_open(system, node, &is_new);

	if (!is_new)
		return object;

	struct tp_srx_union members = tp_srx_union_start();
	const struct tp_srx_node *terms = tp_srx_take(file, node, "term");
	json_auto_t *whole = is_set || terms ? NULL : read_term(file, node, node->word, &members);

	TP_SRX_EACH (term, terms)
		add_term(system, term, node->word, &members);
	for (struct tp_srx_node *list = is_set ? node->first : NULL; list; list = list->next)
		if (tp_srx_among(list->word, "application application-set"))
			TP_SRX_EACH (member, list)
				tp_srx_union_add(&members, tp_srx_application(system, member));
	json_array_extend(members.names, json_object_get(whole, "match"));
	tp_srx_define_set(system, object, node, "services", node->word, &members);
	if (object->name && whole)
		json_object_update(
			json_object_get(tp_srx_map(system->config, "services"), object->name),
			whole);
	else if (object->name && terms)
		set_timeout(file,
			    json_object_get(tp_srx_map(system->config, "services"), object->name),
			    node);
	tp_srx_object_close(system, object);
	return object;
}

/* One that the file does not define is kept under the table's entry. */
static const struct tp_srx_object *predefined(struct tp_srx_system *system, const char *name)
{
	const struct tp_srx_predefined *known = tp_srx_predefined(name);
	const void *key = known ? (const void *)known : name;
	struct tp_srx_object *object = g_hash_table_lookup(system->objects, key);

	if (object)
		return object;
	object = g_new0(struct tp_srx_object, 1);
	g_hash_table_insert(system->objects, (void *)key, object);
	if (known && g_strcmp0(known->gateway, "") == 0)
		tp_srx_remark(system->file, TP_SRX_NOTES, 0,
			      "%s has no gateway here, so the further connections that it opens "
			      "need policies",
			      name);
	if (known)
		object->name = define(system, name, predefined_service(known));
	else
		object->lack = tp_srx_text(
			system->file, "%s is not a matter of ports alone, or is not known", name);
	return object;
}

static const struct tp_srx_object *find(struct tp_srx_system *system, const char *name)
{
	static const struct tp_srx_object any = {.name = "any"};
	struct tp_srx_file *file = system->file;
	struct tp_srx_node *node =
		tp_srx_child(file, tp_srx_peek(file, system->top, "applications application"), name)
			?: tp_srx_child(
				   file,
				   tp_srx_peek(file, system->top, "applications application-set"),
				   name);

	if (strcmp(name, "any") == 0)
		return &any;
	if (node)
		return translate(system, node);
	return g_str_has_prefix(name, "junos-") ? predefined(system, name) : NULL;
}

const struct tp_srx_object *tp_srx_application(struct tp_srx_system *system,
					       struct tp_srx_node *name)
{
	size_t errors = system->file->remarks[TP_SRX_ERROR]->len;
	const struct tp_srx_object *object = find(system, name->word);

	if (!object && errors == system->file->remarks[TP_SRX_ERROR]->len)
		tp_srx_undefined(system->file, "application", name);
	return object;
}

const char *tp_srx_any_application(struct tp_srx_system *system)
{
	if (!system->any_application) {
		json_t *match = json_pack("[sss]", predefined(system, "junos-ftp")->name,
					  predefined(system, "junos-tftp")->name, "any");

		system->any_application = tp_srx_add_service(system, "junos-any", match, NULL);
	}
	return system->any_application;
}

void tp_srx_translate_applications(struct tp_srx_system *system)
{
	TP_SRX_EACH (node, tp_srx_take(system->file, system->top, "applications application"))
		translate(system, node);
	TP_SRX_EACH (node, tp_srx_take(system->file, system->top, "applications application-set"))
		translate(system, node);
}
