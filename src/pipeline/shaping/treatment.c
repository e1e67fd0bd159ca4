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

union tp_treatment tp_treatment_for(const struct tp_role *role, const struct tp_decision *decision,
				    enum tp_direction wing)
{
	enum tp_direction direction = wing ^ decision->is_turned;
	const struct tp_treatment_config *wanted = &decision->policy->treatments[direction];
	uint32_t policy_id = role->snapshot->policy_numbers.ids[decision->policy_index];

	return (union tp_treatment){{tp_class_of(policy_id, direction), wanted->dscp,
				     wanted->is_shaped, wanted->stamps_dscp,
				     source_of(&role->pipeline->table, decision)}};
}

TP_RARE unsigned tp_treatments_set(const struct tp_role *role, tp_session_id id,
				   const struct tp_decision *decision)
{
	unsigned treated = 0;

	for (enum tp_direction wing = 0; wing < TP_DIRECTIONS; wing++) {
		union tp_treatment treatment = tp_treatment_for(role, decision, wing);

		tp_store(role->pipeline->table.treatments[tp_wing_of(id, wing)].word,
			 treatment.word);
		treated |= (treatment.is_shaped || treatment.stamps_dscp) << wing;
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
