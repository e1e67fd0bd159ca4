#include "pipeline/cluster/replication.h"

#include "base/heap.h"
#include "ipc/json_text.h"
#include "pipeline/cluster/feeder.h"
#include "pipeline/cluster/ferry.h"
#include "pipeline/cluster/mail.h"
#include "pipeline/cluster/receiver.h"

#include <stdlib.h>

struct tp_replication {
	struct tp_dialogue dialogue;
	bool is_connected, is_standby;
	bool has_had_table;
	bool owes_offer; /* Which comes before joining, since that ends what the master lacks. */
	bool is_to_verify, peer_awaits_verdict;
	json_t *verdict;
	struct tp_receiver receiver;
	struct tp_feeder feeder;
};

struct tp_replication *tp_replication_create(struct tp_dialogue dialogue, bool has_sessions)
{
	struct tp_replication *replication = tp_allocate(1, sizeof(*replication));

	replication->dialogue = dialogue;
	replication->is_standby = true;
	replication->has_had_table = replication->owes_offer = has_sessions;
	rte_rcu_qsbr_thread_register(dialogue.pipeline->readers, TP_REPLICATING_READER);
	return replication;
}

void tp_replication_destroy(struct tp_replication *replication)
{
	if (!replication)
		return;
	tp_receiver_clear(&replication->receiver);
	json_decref(replication->verdict);
	free(replication);
}

void tp_replication_connect(struct tp_replication *replication, bool is_connected)
{
	struct tp_mail *mail = replication->dialogue.pipeline->cluster->mail;

	replication->is_connected = is_connected;
	tp_store(mail->connections, mail->connections + is_connected);
	tp_store(replication->dialogue.pipeline->cluster->ferry->is_running, is_connected);
	replication->is_to_verify = replication->peer_awaits_verdict = false;
	tp_receiver_stop(&replication->receiver);
	tp_feeder_stop(&replication->feeder);
}

bool tp_replication_is_congested(const struct tp_replication *replication)
{
	return tp_receiver_is_congested(replication->dialogue.pipeline);
}

static void follow_stance(struct tp_replication *replication)
{
	const struct tp_dialogue *dialogue = &replication->dialogue;
	struct tp_feeder *feeder = &replication->feeder;
	bool is_standby = tp_is_standby(dialogue->pipeline);

	if (is_standby == replication->is_standby)
		return;
	replication->is_standby = is_standby;
	if (is_standby) {
		tp_feeder_stop(feeder);
		replication->owes_offer = true;
		return;
	}
	/* What it has from its peer, it need never offer back. */
	if (!replication->owes_offer)
		feeder->shared_until_ms = tp_load(dialogue->pipeline->cluster->claimed_ms);
	tp_store(replication->has_had_table, true);
	tp_receiver_stop(&replication->receiver);
}

static void begin_call(struct tp_replication *replication, uint64_t now_ms)
{
	replication->dialogue.now_ms = now_ms;
	rte_rcu_qsbr_thread_online(replication->dialogue.pipeline->readers, TP_REPLICATING_READER);
	follow_stance(replication);
}

static void end_call(const struct tp_replication *replication)
{
	rte_rcu_qsbr_thread_offline(replication->dialogue.pipeline->readers, TP_REPLICATING_READER);
}

static void keep_verdict(struct tp_replication *replication, json_t *verdict)
{
	json_decref(replication->verdict);
	replication->verdict = verdict;
}

static bool hear_note(struct tp_replication *replication, enum tp_message_kind kind,
		      struct tp_bytes message)
{
	struct tp_codec codec = tp_codec_to_read(message.data, message.size);
	struct tp_note note = {0};

	tp_code_note(&codec, &note);
	if (codec.has_failed)
		return false;
	if (kind == TP_MESSAGE_JOIN || kind == TP_MESSAGE_ACK) {
		tp_feeder_hear(&replication->feeder, &replication->dialogue, kind, note);
		return true;
	}
	/* A peer that is the master has given up any request of its own. */
	if (kind == TP_MESSAGE_BEGIN && replication->is_standby)
		tp_feeder_stop(&replication->feeder);
	tp_receiver_hear(&replication->receiver, &replication->dialogue, kind, note);
	return true;
}

static bool hear(struct tp_replication *replication, enum tp_message_kind kind,
		 struct tp_bytes message)
{
	switch (kind) {
	case TP_MESSAGE_RECORDS:
	case TP_MESSAGE_OFFER:
		return tp_receiver_take(&replication->receiver, &replication->dialogue, kind,
					message);
	case TP_MESSAGE_PACKETS:
		return tp_ferry_receive(&replication->dialogue, message);
	case TP_MESSAGE_TUNNELS:
		tp_mail_put(replication->dialogue.pipeline->cluster->mail->incoming, message);
		return true;
	case TP_MESSAGE_WANT:
		tp_feeder_send_again(&replication->dialogue, message);
		return true;
	case TP_MESSAGE_VERIFY:
		replication->is_to_verify = replication->peer_awaits_verdict =
			replication->is_standby;
		return true;
	case TP_MESSAGE_VERDICT:
		keep_verdict(replication,
			     json_loadb((const char *)message.data, message.size, 0, NULL));
		return replication->verdict != NULL;
	default:
		/* A later release may say more. */
		return kind > TP_MESSAGE_TUNNELS || hear_note(replication, kind, message);
	}
}

bool tp_replication_receive(struct tp_replication *replication, uint8_t kind,
			    struct tp_bytes message, uint64_t now_ms)
{
	begin_call(replication, now_ms);

	bool is_whole = hear(replication, kind, message);

	end_call(replication);
	return is_whole;
}

static void pass_on_verdict(struct tp_replication *replication, json_t *verdict)
{
	const struct tp_dialogue *dialogue = &replication->dialogue;
	char *text = replication->peer_awaits_verdict ? json_dumps(verdict, TP_JSON_LINE) : NULL;

	if (text)
		dialogue->send(dialogue->context, TP_MESSAGE_VERDICT,
			       (struct tp_bytes){(uint8_t *)text, strlen(text)});
	free(text);
	replication->peer_awaits_verdict = false;
	keep_verdict(replication, verdict);
}

static bool step_as_standby(struct tp_replication *replication)
{
	const struct tp_dialogue *dialogue = &replication->dialogue;
	struct tp_receiver *receiver = &replication->receiver;

	if (replication->owes_offer && tp_feeder_offer(&replication->feeder, dialogue))
		return true;
	replication->owes_offer = false;
	if (receiver->phase == TP_APART) {
		tp_receiver_join(receiver, dialogue, false);
	} else if (receiver->phase == TP_FOLLOWING && replication->is_to_verify) {
		replication->is_to_verify = false;
		tp_receiver_join(receiver, dialogue, true);
	}

	json_t *verdict = tp_receiver_step(receiver, dialogue);

	if (verdict)
		pass_on_verdict(replication, verdict);
	if (receiver->has_table)
		tp_store(replication->has_had_table, true);
	return false;
}

static bool send_mail(const struct tp_replication *replication)
{
	const struct tp_dialogue *dialogue = &replication->dialogue;
	struct tp_mail_item *item = tp_mail_take(dialogue->pipeline->cluster->mail->outgoing);

	if (!item)
		return false;
	if (replication->is_connected)
		dialogue->send(dialogue->context, TP_MESSAGE_TUNNELS,
			       (struct tp_bytes){item->bytes, item->size});
	tp_free_wiped(item);
	return true;
}

bool tp_replication_step(struct tp_replication *replication, uint64_t now_ms)
{
	begin_call(replication, now_ms);

	bool has_more = replication->is_connected &&
			(replication->is_standby
				 ? step_as_standby(replication)
				 : tp_feeder_step(&replication->feeder, &replication->dialogue));

	has_more |= tp_ferry_send(&replication->dialogue);
	has_more |= send_mail(replication);
	end_call(replication);
	return has_more;
}

void tp_replication_verify(struct tp_replication *replication)
{
	const struct tp_dialogue *dialogue = &replication->dialogue;

	keep_verdict(replication, NULL);
	if (replication->is_standby)
		replication->is_to_verify = true;
	else
		dialogue->send(dialogue->context, TP_MESSAGE_VERIFY, TP_BYTES(""));
}

json_t *tp_replication_take_verdict(struct tp_replication *replication)
{
	json_t *verdict = replication->verdict;

	replication->verdict = NULL;
	return verdict;
}

enum tp_table_state tp_replication_table(const struct tp_replication *replication, uint64_t now_ms)
{
	if (now_ms < tp_load(replication->receiver.in_step_until_ms))
		return now_ms < tp_load(replication->receiver.partial_until_ms) ? TP_TABLE_PARTIAL
										: TP_TABLE_IN_STEP;
	return tp_load(replication->has_had_table) ? TP_TABLE_STALE : TP_TABLE_NONE;
}
