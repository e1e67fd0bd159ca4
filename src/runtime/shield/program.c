#include "runtime/shield/program.h"

#include "base/heap.h"
#include "base/log.h"
#include "runtime/shield/layout.h"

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

/* What this process has done with a port's interface. Like DPDK's devices, it lasts to the end. */
static struct tenancy {
	const struct tp_port_config *port;
	bool names_program, may_detach;
} tenancies[TP_MAX_PORTS];

/* For a port that has an interface. A process starts with one configuration, so there is room. */
static struct tenancy *tenancy_of(const struct tp_port_config *port)
{
	struct tenancy *tenancy = tenancies;

	while (tenancy->port && tenancy->port != port)
		tenancy++;
	tenancy->port = port;
	return tenancy;
}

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

/* Finding a program by its id takes more privilege than loading it. Returns 0 or -errno. */
static int find_again(const struct bpf_object *object)
{
	int loaded = bpf_program__fd(bpf_object__find_program_by_name(object, PROGRAM_NAME));
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);
	int found = bpf_obj_get_info_by_fd(loaded, &info, &size) ?: bpf_prog_get_fd_by_id(info.id);

	if (found < 0)
		return found;
	close(found);
	return 0;
}

/* The driver would fail without saying why, and leave no way to do without the program. */
static bool kernel_takes_program(struct tp_error *error)
{
	struct bpf_object *object =
		bpf_object__open_mem(tp_shield_object, tp_shield_object_size, NULL);
	int result = object ? bpf_object__load(object) : -errno;

	if (result == 0)
		result = find_again(object);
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

	int file = program_file(&obstacle);

	if (file >= 0 && is_vacant(port, &obstacle)) {
		tenancy_of(port)->names_program = true;
		return tp_format("%s,xdp_prog=/proc/self/fd/%d", port->device, file);
	}
	if (tp_xdp_is_used(&port->xdp)) {
		tp_fail(error, "ports.%s.xdp: %s", port->name, obstacle.text);
		return NULL;
	}
	tp_log("ports.%s: running without the XDP shield, as %s", port->name, obstacle.text);
	return tp_format("%s", port->device);
}

bool tp_shield_is_named(const struct tp_port_config *port)
{
	return port->xdp.interface && tenancy_of(port)->names_program;
}

/* Of the attached program, or 0. Only that part is mapped, as another version may have left it. */
static uint32_t owner_of(const struct tp_port_config *port)
{
	size_t size = offsetof(struct tp_shield_state, tallies);
	int map = tp_shield_find_map(port, "state");

	if (map < 0)
		return 0;

	struct tp_shield_state *state = mmap(NULL, size, PROT_READ, MAP_SHARED, map, 0);

	close(map);
	if (state == MAP_FAILED)
		return 0;

	uint32_t owner = state->owner;

	munmap(state, size);
	return owner;
}

/* A lock by name, such as an abstract socket, could be taken by any user to keep the firewall from
 * starting. */
static bool owner_lives(const struct tp_port_config *port)
{
	int token = bpf_map_get_fd_by_id(owner_of(port));

	if (token >= 0)
		close(token);
	return token >= 0;
}

bool tp_shield_take_interface(const struct tp_port_config *port, struct tp_error *error)
{
	if (!port->xdp.interface)
		return true;

	struct attached attached = look_at(port);

	if (attached.whose == OURS && owner_lives(port))
		return tp_fail(error, "ports.%s: another turnpike-dp is running on %s", port->name,
			       port->xdp.interface);
	if (attached.whose == OURS)
		bpf_xdp_detach(index_of(port), 0, NULL);
	/* A port with its own xdp_prog cannot start until what a killed run has left is gone. */
	tenancy_of(port)->may_detach = attached.whose != ANOTHER || !port->xdp.takes_shield;
	return true;
}

bool tp_shield_may_detach(const struct tp_port_config *port)
{
	return tenancy_of(port)->may_detach;
}

int tp_shield_find_map(const struct tp_port_config *port, const char *name)
{
	struct attached attached = look_at(port);

	for (size_t i = 0; attached.whose == OURS && i < MOST_MAPS && attached.map_ids[i]; i++) {
		struct bpf_map_info info = {0};
		uint32_t size = sizeof(info);
		int map = bpf_map_get_fd_by_id(attached.map_ids[i]);

		if (map < 0)
			return -1;
		if (bpf_obj_get_info_by_fd(map, &info, &size) == 0 && strcmp(info.name, name) == 0)
			return map;
		close(map);
	}
	errno = ENOENT;
	return -1;
}
