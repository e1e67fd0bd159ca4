#include "pipeline/tunnel/replica.h"

#include "base/heap.h"
#include "pipeline/cluster/mail.h"
#include "pipeline/tunnel/manual.h"
#include "pipeline/tunnel/sas.h"
#include "sync/sa_record.h"

#include <stdlib.h>

enum {
	MESSAGE_SIZE = 64 << 10, /* One is sent when it has grown so large. */
	/* rte_ipsec works out a number's high bits from a window that only packets move. */
	FARTHEST_FLOOR = 1 << 30,
};

struct draft {
	uint8_t *bytes;
	size_t size, capacity;
};

static struct tp_codec make_room(struct draft *draft, size_t size)
{
	draft->bytes = tp_grow_wiped(draft->bytes, &draft->capacity, draft->size + size);
	return tp_codec_to_write(draft->bytes + draft->size, size);
}

static void write_oldest_first(const struct tp_pipeline *pipeline, const struct tp_sa *sa,
			       struct draft *draft)
{
	const struct tp_sa *all[TP_MOST_SAS_OF_TUNNEL];
	unsigned count = 0;

	for (; sa; sa = sa->older)
		all[count++] = sa;
	while (count-- > 0) {
		struct tp_sa_terms *terms = tp_tunnel_terms_now(pipeline, all[count]);
		struct tp_codec codec = make_room(draft, tp_sa_record_room(terms));

		if (!tp_is_standby(pipeline))
			terms->sequence = all[count]->care.told_sequence;
		tp_sa_record_write(&codec, terms);
		draft->size = (size_t)(codec.at - draft->bytes);
		tp_terms_free(terms);
	}
}

static void write_tunnel(const struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
			 struct draft *draft)
{
	const struct tp_keyring *keyring = pipeline->vpn->keyring;
	struct tp_tunnel_record record = {.tag = tunnel->tag,
					  .is_masters = !tp_is_standby(pipeline)};
	struct tp_codec codec = make_room(draft, sizeof(record));

	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, keyring, tunnel->id, direction)
			record.sa_count++;
	tp_code_tunnel_record(&codec, &record);
	draft->size = (size_t)(codec.at - draft->bytes);
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		write_oldest_first(pipeline, keyring->newest[direction][tunnel->id], draft);
}

static void send_draft(struct tp_mail *mail, struct draft *draft)
{
	if (draft->size > 0)
		tp_mail_put(mail->outgoing, (struct tp_bytes){draft->bytes, draft->size});
	draft->size = 0;
}

void tp_replica_give_news(struct tp_pipeline *pipeline)
{
	const struct tp_snapshot *snapshot = pipeline->snapshot;
	struct tp_vpn *vpn = pipeline->vpn;
	struct draft draft = {0};

	if (!pipeline->cluster)
		return;

	struct tp_mail *mail = pipeline->cluster->mail;
	uint64_t audience = tp_load(mail->connections) + tp_load(pipeline->cluster->role_changes);

	for (size_t i = 0; i < snapshot->config->tunnel_count; i++) {
		struct tp_tunnel_state *state = tp_tunnel_state(pipeline, snapshot->tunnels[i]);

		if ((state->has_news && !tp_is_standby(pipeline)) || audience != vpn->audience)
			write_tunnel(pipeline, snapshot->tunnels[i], &draft);
		state->has_news = false;
		if (draft.size >= MESSAGE_SIZE)
			send_draft(mail, &draft);
	}
	send_draft(mail, &draft);
	tp_free_wiped(draft.bytes);
	vpn->audience = audience;
}

/* A number goes back when an operator has rewound the tunnel. */
static void follow_window(struct tp_pipeline *pipeline, struct tp_sa *sa, uint64_t told)
{
	if (told < tp_sa_sequence(sa) || told > tp_load(sa->window.highest) + FARTHEST_FLOOR)
		tp_tunnel_restart_sa(pipeline, sa, told);
	else
		tp_store(sa->window.floor, told);
}

static struct tp_sa *find_same(const struct tp_pipeline *pipeline,
			       const struct tp_interface *tunnel, const struct tp_sa_terms *terms)
{
	struct tp_sa *sa =
		tp_keyring_find(pipeline->vpn->keyring, tunnel->id, terms->direction, terms->spi);

	return sa && tp_terms_agree(terms, sa->terms) ? sa : NULL;
}

/* Either member may have sent last, as after a split. */
static void keep_ahead(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
		       const struct tp_sa_terms *terms)
{
	struct tp_sa *sa = find_same(pipeline, tunnel, terms);

	if (sa && sa->direction == TP_OUTBOUND && terms->sequence > tp_sa_sequence(sa))
		tp_tunnel_restart_sa(pipeline, sa, terms->sequence);
}

/* A manual key comes from this member's own files, which may have changed as the master's have. */
static void obtain(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
		   const struct tp_sa_terms *terms)
{
	struct tp_error ignored; /* It comes again. */
	struct tp_sa *sa;

	if (terms->is_manual && tunnel->config->tunnel->manual) {
		tp_manual_withdraw(pipeline, tunnel);
		tp_manual_supply(pipeline, tunnel);
	} else if (!terms->is_manual && tunnel->config->tunnel->ike &&
		   (sa = tp_tunnel_install(pipeline, tunnel, terms, &ignored))) {
		sa->care.is_orphan = true;
	}
}

static void follow_sa(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
		      const struct tp_sa_terms *terms)
{
	if (!find_same(pipeline, tunnel, terms))
		obtain(pipeline, tunnel, terms);

	struct tp_sa *sa = find_same(pipeline, tunnel, terms);

	if (!sa)
		return;
	sa->care.expires_ms =
		terms->lifetime_ms != 0 ? pipeline->vpn->now_ms + terms->lifetime_ms : 0;
	if (sa->direction == TP_INBOUND)
		follow_window(pipeline, sa, terms->sequence);
}

static bool is_among(const struct tp_sa *sa, struct tp_sa_terms *const *all, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		if (all[i]->spi == sa->spi && all[i]->direction == sa->direction)
			return true;
	return false;
}

/* Only what a master has said overrules, and only on a standby. */
static void follow_tunnel(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
			  struct tp_sa_terms *const *all, unsigned count, bool is_masters)
{
	bool overrules = is_masters && tp_is_standby(pipeline);

	for (unsigned i = 0; i < count; i++) {
		if (overrules)
			follow_sa(pipeline, tunnel, all[i]);
		keep_ahead(pipeline, tunnel, all[i]);
	}
	if (!overrules)
		return;
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, pipeline->vpn->keyring, tunnel->id, direction)
			if (!sa->terms->is_manual && !is_among(sa, all, count))
				tp_tunnel_remove(pipeline, sa);
}

static void read_tunnel(struct tp_pipeline *pipeline, struct tp_codec *codec)
{
	struct tp_sa_terms *all[TP_ESP_DIRECTIONS * TP_MOST_SAS_OF_TUNNEL];
	struct tp_tunnel_record record = {0};
	unsigned count = 0;

	tp_code_tunnel_record(codec, &record);
	tp_code_require(codec, record.sa_count <= RTE_DIM(all));
	while (!codec->has_failed && count < record.sa_count)
		all[count++] = tp_sa_record_read(codec);

	const struct tp_interface *tunnel = tp_snapshot_tagged(pipeline->snapshot, record.tag);

	if (!codec->has_failed && tunnel && tp_is_tunnel(tunnel))
		follow_tunnel(pipeline, tunnel, all, count, record.is_masters);
	while (count > 0)
		tp_terms_free(all[--count]);
}

void tp_replica_take_news(struct tp_pipeline *pipeline)
{
	struct tp_mail_item *item;

	while (pipeline->cluster && (item = tp_mail_take(pipeline->cluster->mail->incoming))) {
		struct tp_codec codec = tp_codec_to_read(item->bytes, item->size);

		while (pipeline->vpn && codec.at < codec.end && !codec.has_failed)
			read_tunnel(pipeline, &codec);
		tp_free_wiped(item);
	}
}
