#include "pipeline/shaping/treatment.h"

#include "pipeline/shaping/mark.h"
#include "proto/rewrite.h"

_Static_assert(TP_FIRST_POLICY_CLASS + TP_DIRECTIONS * TP_POLICY_IDS < 1 << 24, "a class fits");

static uint32_t source_of(const struct tp_table *table, const struct tp_decision *decision)
{
	struct tp_address client = decision->is_turned ? decision->translation.endpoints.destination
						       : decision->original.source;

	return (uint32_t)(client.family == TP_IPV4 ? client.value
						   : tp_address_hash(&table->secret, client));
}

TP_RARE unsigned tp_prescribe(const struct tp_role *role, tp_session_id id,
			      const struct tp_decision *decision)
{
	const struct tp_table *table = &role->pipeline->table;
	uint32_t policy_id = role->snapshot->policy_numbers.ids[decision->policy_index];
	unsigned treated = 0;

	for (enum tp_direction wing = 0; wing < TP_DIRECTIONS; wing++) {
		enum tp_direction direction = wing ^ decision->is_turned;
		const struct tp_treatment_config *wanted = &decision->policy->treatments[direction];
		union tp_treatment treatment = {{tp_class_of(policy_id, direction), wanted->dscp,
						 wanted->is_shaped, wanted->stamps_dscp,
						 source_of(table, decision)}};

		tp_store(table->treatments[tp_wing_of(id, wing)].word, treatment.word);
		treated |= (wanted->is_shaped || wanted->stamps_dscp) << wing;
	}
	return treated;
}

void tp_treat(const struct tp_packet *packet, const union tp_treatment *treatment)
{
	union tp_treatment now = {.word = tp_load(treatment->word)};

	if (now.stamps_dscp)
		tp_rewrite_dscp(packet->network, tp_packet_family(packet), now.dscp);
	if (now.is_shaped)
		tp_mark_set(packet->mbuf, (struct tp_mark){now.class, now.source});
}
