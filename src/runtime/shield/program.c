#include "runtime/shield/program.h"

#include "base/heap.h"
#include "base/log.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define PROGRAM_NAME "turnpike_shield"

enum {
	MOST_MAPS = 16
};

/* From object.S. */
extern const char tp_shield_object[];
extern const size_t tp_shield_object_size;

/* What the kernel has on an interface. */
struct attached {
	enum {
		NOTHING,
		OURS,
		ANOTHER
	} whose;
	uint32_t map_ids[MOST_MAPS];
};

static int index_of(const struct tp_port_config *port)
{
	return port->xdp.interface ? (int)if_nametoindex(port->xdp.interface) : 0;
}

static struct attached look_at(const struct tp_port_config *port)
{
	struct attached attached = {NOTHING};
	struct bpf_prog_info info = {.nr_map_ids = MOST_MAPS,
				     .map_ids = (uintptr_t)attached.map_ids};
	uint32_t id = 0, size = sizeof(info);
	int index = index_of(port);

	if (index == 0 || bpf_xdp_query_id(index, 0, &id) != 0 || id == 0)
		return attached;

	int program = bpf_prog_get_fd_by_id(id);

	attached.whose = ANOTHER;
	if (program < 0)
		return attached;
	if (bpf_obj_get_info_by_fd(program, &info, &size) == 0 &&
	    strcmp(info.name, PROGRAM_NAME) == 0)
		attached.whose = OURS;
	close(program);
	return attached;
}

/* The driver would fail without saying why, and leave no way to do without the program. */
static bool kernel_takes_program(struct tp_error *error)
{
	struct bpf_object *object =
		bpf_object__open_mem(tp_shield_object, tp_shield_object_size, NULL);
	int result = object ? bpf_object__load(object) : -errno;

	bpf_object__close(object);
	return result == 0 ||
	       tp_fail(error,
		       "the kernel refused the XDP program, which needs Linux 5.18 and "
		       "CAP_SYS_ADMIN: %s",
		       strerror(-result));
}

/* The driver takes only a path, so the program becomes a file in memory, which stays open. Returns
 * its descriptor, or -1. */
static int program_file(struct tp_error *error)
{
	static int file = -1;

	if (file >= 0 || !kernel_takes_program(error))
		return file;

	int made = memfd_create(PROGRAM_NAME, MFD_CLOEXEC);

	if (made >= 0 &&
	    write(made, tp_shield_object, tp_shield_object_size) == (ssize_t)tp_shield_object_size)
		return file = made;
	tp_fail(error, "no room for the XDP program: %s", strerror(errno));
	if (made >= 0)
		close(made);
	return -1;
}

static bool is_vacant(const struct tp_port_config *port, struct tp_error *error)
{
	return look_at(port).whose != ANOTHER ||
	       tp_fail(error,
		       "%s has another XDP program; \"ip link set dev %s xdp off\" removes it",
		       port->xdp.interface, port->xdp.interface);
}

char *tp_shield_device_string(const struct tp_port_config *port, struct tp_error *error)
{
	struct tp_error obstacle;

	if (!port->xdp.takes_shield)
		return tp_format("%s", port->device);

	int file = is_vacant(port, &obstacle) ? program_file(&obstacle) : -1;

	if (file >= 0)
		return tp_format("%s,xdp_prog=/proc/self/fd/%d", port->device, file);
	if (tp_xdp_is_used(&port->xdp)) {
		tp_fail(error, "ports.%s.xdp: %s", port->name, obstacle.text);
		return NULL;
	}
	tp_log("ports.%s: running without the XDP shield, as %s", port->name, obstacle.text);
	return tp_format("%s", port->device);
}

bool tp_shield_is_attached(const struct tp_port_config *port)
{
	return look_at(port).whose == OURS;
}

void tp_shield_remove_stale(const struct tp_port_config *port)
{
	if (tp_shield_is_attached(port))
		bpf_xdp_detach(index_of(port), 0, NULL);
}

int tp_shield_find_map(const struct tp_port_config *port, const char *name)
{
	struct attached attached = look_at(port);

	for (size_t i = 0; i < MOST_MAPS && attached.map_ids[i] != 0; i++) {
		struct bpf_map_info info = {0};
		uint32_t size = sizeof(info);
		int map = bpf_map_get_fd_by_id(attached.map_ids[i]);

		if (map < 0)
			return -1;
		if (bpf_obj_get_info_by_fd(map, &info, &size) == 0 && strcmp(info.name, name) == 0)
			return map;
		close(map);
	}
	return -1;
}
