/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "associations.h"

#include <collections/hashtable.h>
#include <processing/jobs/callback_job.h>
#include <threading/mutex.h>

enum {
	/* charon can find a CHILD_SA by its SPI only a moment after it has installed it. */
	SETTLING_MS = 200,
};

struct key {
	uint32_t connection, spi, direction;
};

struct association {
	struct key key;
	uint64_t serial; /* A peer may use an SPI again. */
	host_t *destination;
	struct tp_use use;
	bool is_worn;
};

/* It cannot be called off, so it may outlive its SA. */
struct alarm {
	struct key key;
	uint64_t serial;
	bool is_final;
};

static mutex_t *lock;
static hashtable_t *table;
static uint64_t last_serial;

static u_int hash(const void *key)
{
	return chunk_hash(chunk_create((u_char *)key, sizeof(struct key)));
}

static bool equals(const void *a, const void *b)
{
	return memeq(a, b, sizeof(struct key));
}

static struct key key_of(const struct tp_keying_header *name)
{
	return (struct key){name->connection, name->spi, name->direction};
}

static void destroy(void *item, const void *key)
{
	struct association *association = item;

	if (association)
		association->destination->destroy(association->destination);
	free(association);
}

void tp_associations_start(void)
{
	lock = mutex_create(MUTEX_TYPE_DEFAULT);
	table = hashtable_create(hash, equals, 64);
}

void tp_associations_stop(void)
{
	table->destroy_function(table, destroy);
	lock->destroy(lock);
}

/* It leaves the lock held, even if it finds none. */
static struct association *lock_and_find(struct key key)
{
	lock->lock(lock);
	return table->get(table, &key);
}

static job_requeue_t ring(void *context)
{
	const struct alarm *alarm = context;
	struct association *association = lock_and_find(alarm->key);
	host_t *destination = NULL;

	if (association && association->serial == alarm->serial)
		destination = association->destination->clone(association->destination);
	lock->unlock(lock);
	if (destination) {
		charon->kernel->expire(charon->kernel, IPPROTO_ESP, htonl(alarm->key.spi),
				       destination, alarm->is_final);
		destination->destroy(destination);
	}
	return JOB_REQUEUE_NONE;
}

static void set_alarm(const struct association *association, uint64_t delay_ms, bool is_final)
{
	struct alarm *alarm;
	timeval_t when, delay = {(time_t)(delay_ms / 1000), (suseconds_t)(delay_ms % 1000 * 1000)};

	INIT(alarm, .key = association->key, .serial = association->serial, .is_final = is_final);
	time_monotonic(&when);
	timeradd(&when, &delay, &when);
	lib->scheduler->schedule_job_tv(
		lib->scheduler, (job_t *)callback_job_create(ring, alarm, free, NULL), when);
}

/* Up to a tenth early, so that the ends seldom rekey at once. charon's own jitter is in seconds. */
static uint64_t rekey_delay_ms(uint64_t seconds)
{
	return seconds * (1000 - arc4random_uniform(100));
}

void tp_associations_add(const struct tp_keying_header *name, host_t *destination,
			 const lifetime_cfg_t *lifetime)
{
	struct association *association;

	INIT(association, .key = key_of(name), .destination = destination->clone(destination));
	lock->lock(lock);
	association->serial = ++last_serial;
	destroy(table->put(table, &association->key, association), NULL);
	if (lifetime->time.rekey != 0)
		set_alarm(association, rekey_delay_ms(lifetime->time.rekey), false);
	if (lifetime->time.life != 0 && name->direction == TP_INBOUND)
		set_alarm(association, lifetime->time.life * 1000, true);
	lock->unlock(lock);
}

void tp_associations_move(const struct tp_keying_header *name, host_t *destination)
{
	struct association *association = lock_and_find(key_of(name));

	if (association) {
		association->destination->destroy(association->destination);
		association->destination = destination->clone(destination);
	}
	lock->unlock(lock);
}

bool tp_associations_remove(const struct tp_keying_header *name)
{
	struct key key = key_of(name);
	bool is_known = lock_and_find(key) != NULL;

	destroy(table->remove(table, &key), NULL);
	lock->unlock(lock);
	return is_known;
}

bool tp_associations_get_use(const struct tp_keying_header *name, struct tp_use *use)
{
	const struct association *association = lock_and_find(key_of(name));

	if (association)
		*use = association->use;
	lock->unlock(lock);
	return association != NULL;
}

void tp_associations_note_use(const struct tp_keying_header *report)
{
	struct association *association = lock_and_find(key_of(report));

	if (association) {
		association->use.packets += report->packets;
		association->use.bytes += report->bytes;
		association->use.last = time_monotonic(NULL);
		if (report->is_worn && !association->is_worn)
			set_alarm(association, 0, false);
		association->is_worn = report->is_worn;
	}
	lock->unlock(lock);
}

void tp_associations_give_up(const struct tp_keying_header *name)
{
	const struct association *association = lock_and_find(key_of(name));

	if (association)
		set_alarm(association, SETTLING_MS, true);
	lock->unlock(lock);
}
