#include "junos/syntax/path.h"

const char tp_srx_list_start[] = "[", tp_srx_list_end[] = "]";

/* Keys with a value that one line can give side by side, as in "protocol tcp destination-port 80".
 * They follow the `anchor`, or with `is_named` the name after it. */
static const struct siblings {
	const char *anchor;
	bool is_named;
	const char *keys;
} side_by_side[] = {
	{"match", false,
	 "source-address destination-address application dynamic-application source-identity "
	 "from-zone to-zone source-address-name destination-address-name destination-port "
	 "source-port protocol url-category source-address-excluded destination-address-excluded"},
	{"application term", true,
	 "protocol destination-port source-port inactivity-timeout application-protocol alg "
	 "icmp-type icmp-code icmp6-type icmp6-code uuid rpc-program-number description"},
	{"from", false,
	 "source-address destination-address address protocol next-header port source-port "
	 "destination-port icmp-type icmp-code prefix-list source-prefix-list "
	 "destination-prefix-list tcp-flags tcp-established tcp-initial"},
	{"then", false,
	 "count policer forwarding-class loss-priority accept discard reject log syslog"},
	{"log", false, "session-init session-close"},
	{"route qualified-next-hop", true,
	 "next-hop qualified-next-hop preference metric tag interface"},
	{"proposal", true,
	 "authentication-method dh-group authentication-algorithm encryption-algorithm "
	 "lifetime-seconds lifetime-kilobytes protocol description"},
	{"gateway", true, "ike-policy address external-interface local-address version"},
	{"policy", true, "mode proposals proposal-set pre-shared-key"},
	{"ike proxy-identity", false, "gateway ipsec-policy local remote service"},
	{"traffic-selector", true, "local-ip remote-ip"},
	{"syn-flood dead-peer-detection", false,
	 "alarm-threshold attack-threshold source-threshold destination-threshold timeout interval "
	 "threshold"},
	{"unit", true, "vlan-id description encapsulation peer-unit family"},
};

/* Those of the keys that take no value. */
static const char flags[] = "log syslog accept discard tcp-established tcp-initial session-init "
			    "session-close source-address-excluded destination-address-excluded";

/* The words that a name follows, so that the two make one level. */
static const char naming_words[] =
	"policy rule rule-set unit term security-zone pool address address-set application "
	"application-set route qualified-next-hop proposal gateway vpn ids-option filter group "
	"neighbor area family scheduler rib traffic-selector prefix-list policy-statement "
	"redundancy-group node interface stream user groups logical-systems routing-instances";

bool tp_srx_is_top_word(const char *word)
{
	return tp_srx_among(
		word, "version groups apply-groups system chassis services security interfaces "
		      "snmp forwarding-options event-options routing-options protocols "
		      "policy-options class-of-service firewall access routing-instances "
		      "applications schedulers vlans bridge-domains logical-systems tenants");
}

/* Whether `word` is the next key beside this one. */
static bool is_beside(const struct tp_srx_node *key, const char *word)
{
	const struct tp_srx_node *holder = key ? key->parent : NULL;

	for (size_t i = 0; holder && holder->parent && i < G_N_ELEMENTS(side_by_side); i++) {
		const struct siblings *each = &side_by_side[i];

		if (tp_srx_among(each->is_named ? holder->parent->word : holder->word,
				 each->anchor) &&
		    tp_srx_among(key->word, each->keys) && tp_srx_among(word, each->keys) &&
		    !tp_srx_is(key, "qualified-next-hop") && !tp_srx_is(key, "family"))
			return true;
	}
	return false;
}

/* Where `word` belongs, if it follows `node` and has `place` words before it on its line. */
static struct tp_srx_node *holder_of(struct tp_srx_node *node, const char *word, size_t place)
{
	if (place > 0 && is_beside(node, word) && tp_srx_among(node->word, flags))
		return node->parent;
	return place > 1 && is_beside(node->parent, word) ? node->parent->parent : node;
}

/* The one at the top, or at that of a group or a logical system. */
static bool is_list_of_interfaces(const struct tp_srx_node *node)
{
	const struct tp_srx_node *above = node->parent;

	return tp_srx_is(node, "interfaces") &&
	       (!above->parent ||
		tp_srx_among(above->parent->word, "groups logical-systems tenants"));
}

struct cursor {
	struct tp_srx_file *file;
	struct tp_srx_node *node;
	unsigned line;
	bool makes;
};

static void descend(struct cursor *cursor, const char *word)
{
	cursor->node = cursor->makes ? tp_srx_grow(cursor->file, cursor->node, word, cursor->line)
				     : tp_srx_child(cursor->file, cursor->node, word);
	if (cursor->makes)
		cursor->node->serial = ++cursor->file->serial;
}

/* "ge-0/0/0.5" is short for "ge-0/0/0 unit 5", and elsewhere "ge-0/0/0" for "ge-0/0/0.0". */
static void step(struct cursor *cursor, const char *word)
{
	const struct tp_srx_node *node = cursor->node;
	const char *dot = strchr(word, '.');
	bool names_unit =
		(tp_srx_is(node, "interfaces") || tp_srx_is(node, "interface")) &&
		tp_srx_depth(node) > 2 && g_ascii_isdigit(word[MAX(strlen(word), 1) - 1]) &&
		tp_srx_among(node->parent->parent->word, "security-zone routing-instances");

	/* The upper end of a range of ports is printed apart from the lower. */
	if (strcmp(word, "to") == 0 && node->last &&
	    tp_srx_among(node->word, "destination-port mapped-port range pool-default-port-range"))
		cursor->node = node->last;
	if (dot && is_list_of_interfaces(node) && word[0] != '<') {
		descend(cursor, tp_srx_text(cursor->file, "%.*s", (int)(dot - word), word));
		descend(cursor, "unit");
		descend(cursor, dot + 1);
	} else {
		descend(cursor,
			names_unit && !dot ? tp_srx_text(cursor->file, "%s.0", word) : word);
	}
}

static void finish(const struct cursor *cursor, struct tp_srx_statement *statement)
{
	if (statement && cursor->node->parent)
		tp_srx_end_at(cursor->file, cursor->node, statement);
}

static struct tp_srx_node *follow(struct cursor cursor, struct tp_srx_words words,
				  struct tp_srx_statement *statement)
{
	struct tp_srx_node *list = NULL, *named = cursor.node;

	for (size_t i = 0; i < words.count && cursor.node && !cursor.file->is_spent; i++) {
		const char *word = words.each[i];

		if (word == tp_srx_list_start || word == tp_srx_list_end) {
			list = word == tp_srx_list_start ? cursor.node : NULL;
			continue;
		}

		struct tp_srx_node *holder = list ?: holder_of(cursor.node, word, i);

		if (holder != cursor.node) {
			finish(&cursor, statement);
			cursor.node = holder;
		}
		step(&cursor, word);
		named = list && cursor.makes ? list : cursor.node;
	}
	finish(&cursor, statement);
	return named;
}

struct tp_srx_node *tp_srx_add(struct tp_srx_file *file, struct tp_srx_node *level,
			       struct tp_srx_words words, struct tp_srx_statement *statement)
{
	for (struct tp_srx_node *above = level; above; above = above->parent)
		above->serial = ++file->serial;
	return follow((struct cursor){file, level, words.line, true}, words, statement);
}

struct tp_srx_node *tp_srx_locate(struct tp_srx_file *file, struct tp_srx_node *level,
				  struct tp_srx_words words)
{
	return follow((struct cursor){file, level, words.line, false}, words, NULL);
}

struct tp_srx_words tp_srx_subject(struct tp_srx_words words)
{
	if (words.count > 2 && tp_srx_among(words.each[0], naming_words) &&
	    words.each[1] != tp_srx_list_start)
		words.count = 2;
	else if (words.count > 1 &&
		 (strcmp(words.each[0], "reject") == 0 || strcmp(words.each[1], "threshold") == 0))
		words.count = 1;
	return words;
}

struct tp_srx_node *tp_srx_up(struct tp_srx_node *level)
{
	struct tp_srx_node *above = level->parent ?: level;

	/* "from-zone A to-zone B" is one level. */
	if (tp_srx_is(above, "to-zone"))
		for (int i = 0; i < 3 && above->parent; i++)
			above = above->parent;
	return above->parent && tp_srx_among(above->word, naming_words) ? above->parent : above;
}
