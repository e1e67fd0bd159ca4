/* Access to words that one core writes while others read. On x86-64 each is a plain move. */
#pragma once

#define tp_load(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define tp_store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/* What was written before a publish is visible after the observe that sees it. */
#define tp_publish(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define tp_observe(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

/* True if `place` held `*expected` and now holds `value`. Otherwise `*expected` is what it held. */
#define tp_exchange_if(place, expected, value) \
	__atomic_compare_exchange_n(&(place), expected, value, 0, __ATOMIC_ACQ_REL, \
				    __ATOMIC_ACQUIRE)
