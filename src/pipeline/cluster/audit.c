#include "pipeline/cluster/audit.h"

#include "pipeline/cluster/export.h"

/* Counters, times and TCP's bounds move on without a word, so they are left out. */
static bool agrees(const struct tp_replica *a, const struct tp_replica *b)
{
	if (a->parts != b->parts ||
	    memcmp(a->interfaces, b->interfaces, sizeof(a->interfaces)) != 0)
		return false;
	if (a->parts & TP_PART_TCP && a->tcp.state != b->tcp.state)
		return false;
	if (a->parts & TP_PART_SPLICE && (a->splice.offset != b->splice.offset ||
					  a->splice.client_offset != b->splice.client_offset))
		return false;
	return !(a->parts & TP_PART_INSPECTION) || strcmp(a->application, b->application) == 0;
}

void tp_audit_compare(struct tp_slow *core, tp_session_id id, const struct tp_record *record)
{
	struct tp_record own;
	bool is_here =
		id != 0 && tp_export_session(core->role.pipeline, id, core->role.now_ms, &own);

	core->follower->audit.compared++;
	if (!is_here || !agrees(&own.replica, &record->replica))
		tp_audit_suspect(core->follower,
				 (struct tp_suspect){record->replica.arriving, record->slot,
						     is_here ? TP_DIFFERENT : TP_MISSING});
}

/* An extra session has no slot, and 0 stands for that. */
void tp_audit_suspect(struct tp_follower *follower, struct tp_suspect suspect)
{
	struct tp_audit *audit = &follower->audit;

	if (!follower->is_suspect || follower->is_suspect[suspect.slot])
		return;
	follower->is_suspect[suspect.slot] = suspect.slot != 0;
	audit->different++;
	if (audit->count < TP_MOST_SUSPECTS)
		audit->suspects[audit->count++] = suspect;
}

void tp_audit_clear(struct tp_follower *follower, uint32_t slot)
{
	struct tp_audit *audit = &follower->audit;

	if (!follower->is_suspect || !follower->is_suspect[slot])
		return;
	follower->is_suspect[slot] = false;
	audit->different--;
	for (unsigned i = audit->count; i-- > 0;) {
		if (audit->suspects[i].slot == slot) {
			audit->suspects[i] = audit->suspects[--audit->count];
			return;
		}
	}
}
