#include "control/cluster/outbox.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	PIECE_BYTES = 64 << 10,
	MOST_BACKLOG_BYTES = 256 << 10,
};

void tp_send_about(struct tp_peer_link *link, enum tp_exchange_message kind, const char *key,
		   struct tp_bytes rest)
{
	size_t key_size = strlen(key) + 1;
	uint8_t *message = tp_allocate(key_size + rest.size, 1);

	memcpy(message, key, key_size);
	if (rest.size > 0)
		memcpy(message + key_size, rest.data, rest.size);
	tp_peer_link_send(link, kind, (struct tp_bytes){message, key_size + rest.size});
	free(message);
}

void tp_outbox_add(struct tp_outbox *outbox, struct tp_parcel *parcel)
{
	if (!tp_parcel_has_failed(parcel)) {
		parcel->size = (size_t)ftello(parcel->file);
		if (fseeko(parcel->file, 0, SEEK_SET) != 0)
			tp_fail(&parcel->error, "cannot write it to memory");
	}
	TAILQ_INSERT_TAIL(outbox, parcel, link);
}

static struct tp_parcel *nearest_its_end(struct tp_outbox *outbox)
{
	struct tp_parcel *nearest = TAILQ_FIRST(outbox);

	for (struct tp_parcel *parcel = nearest; parcel; parcel = TAILQ_NEXT(parcel, link))
		if (parcel->size - parcel->sent < nearest->size - nearest->sent)
			nearest = parcel;
	return nearest;
}

/* Returns whether that was its end. */
static bool send_next(struct tp_parcel *parcel, struct tp_peer_link *link)
{
	uint8_t piece[PIECE_BYTES];
	size_t size = MIN(sizeof(piece), parcel->size - parcel->sent);
	const char *fault = parcel->error.text;

	if (size == 0 || *fault) {
		tp_send_about(link, TP_EXCHANGE_END, parcel->key,
			      (struct tp_bytes){(const uint8_t *)fault, strlen(fault)});
		return true;
	}
	if (fread(piece, size, 1, parcel->file) == 1)
		tp_send_about(link, TP_EXCHANGE_PIECE, parcel->key, (struct tp_bytes){piece, size});
	else
		tp_fail(&parcel->error, "cannot read it from memory");
	parcel->sent += size;
	return false;
}

static void discard(struct tp_outbox *outbox, struct tp_parcel *parcel)
{
	TAILQ_REMOVE(outbox, parcel, link);
	tp_parcel_destroy(parcel);
}

void tp_outbox_pump(struct tp_outbox *outbox, struct tp_peer_link *link)
{
	while (!TAILQ_EMPTY(outbox) && tp_peer_link_backlog(link) < MOST_BACKLOG_BYTES) {
		struct tp_parcel *parcel = nearest_its_end(outbox);

		if (send_next(parcel, link))
			discard(outbox, parcel);
	}
}

void tp_outbox_clear(struct tp_outbox *outbox)
{
	for (struct tp_parcel *parcel = TAILQ_FIRST(outbox), *next; parcel; parcel = next) {
		next = TAILQ_NEXT(parcel, link);
		discard(outbox, parcel);
	}
}
