#include "pipeline/cluster/mail.h"

#include "base/heap.h"
#include "ipc/peer_link.h"
#include "runtime/objects.h"

#include <stdlib.h>

enum {
	BOX_SIZE = 512
};

struct tp_mail *tp_mail_create(void)
{
	struct tp_mail *mail = tp_allocate(1, sizeof(*mail));

	mail->outgoing = tp_pipe_create(BOX_SIZE, 0);
	mail->incoming = tp_pipe_create(BOX_SIZE, 0);
	if (mail->outgoing && mail->incoming)
		return mail;
	tp_mail_destroy(mail);
	return NULL;
}

static void destroy_box(struct rte_ring *box)
{
	for (struct tp_mail_item *item; box && (item = tp_mail_take(box));)
		tp_free_wiped(item);
	rte_ring_free(box);
}

void tp_mail_destroy(struct tp_mail *mail)
{
	if (!mail)
		return;
	destroy_box(mail->outgoing);
	destroy_box(mail->incoming);
	free(mail);
}

void tp_mail_put(struct rte_ring *box, struct tp_bytes message)
{
	if (rte_ring_full(box) || message.size > TP_PEER_LARGEST_MESSAGE)
		return;

	struct tp_mail_item *item = tp_allocate(1, sizeof(*item) + message.size);

	item->size = message.size;
	memcpy(item->bytes, message.data, message.size);
	rte_ring_sp_enqueue(box, item);
}

struct tp_mail_item *tp_mail_take(struct rte_ring *box)
{
	void *item;

	return rte_ring_sc_dequeue(box, &item) == 0 ? item : NULL;
}
