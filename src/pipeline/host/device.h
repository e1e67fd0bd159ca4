/* The kernel's side of taps. Those that return false or -1 leave the reason in errno.
 *
 * What Turnpike has made carries the alias "turnpike", so that a later run knows it. */
#pragma once

#include "base/address.h"
#include "pipeline/host/namespace.h"

struct tp_device_settings {
	struct tp_mac mac;
	unsigned mtu;
	bool lacks_neighbors; /* The kernel is not to ask for MAC addresses there. */
	struct tp_prefix *addresses;
	size_t address_count;
};

/* Attaches to the tap of this name, or makes one that goes when the descriptor is closed. */
int tp_device_open(const struct tp_namespace *space, const char *name, unsigned *ifindex);
/* Whether it is to outlast its descriptor. */
bool tp_device_persist(int fd, bool persists);
bool tp_device_set_carrier(const struct tp_namespace *space, int fd, unsigned ifindex,
			   bool has_carrier);
/* Brings it up, and changes only what differs. It loses any other address. */
bool tp_device_configure(const struct tp_namespace *space, unsigned ifindex,
			 const struct tp_device_settings *settings);

/* Deleting takes Linux tens of milliseconds, for one device or for many. So the first marks a
 * device, and the second deletes all that are marked. */
bool tp_device_condemn(const struct tp_namespace *space, unsigned ifindex);
bool tp_devices_delete_condemned(const struct tp_namespace *space);

/* Brings up the namespace's loopback, and deletes the taps of an earlier run that `is_wanted`
 * declines. `is_ours` gets whether some run of Turnpike made the namespace. */
bool tp_devices_tidy(const struct tp_namespace *space,
		     bool (*is_wanted)(const void *context, unsigned ifindex), const void *context,
		     bool *is_ours);
