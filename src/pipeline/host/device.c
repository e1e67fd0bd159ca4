#include "pipeline/host/device.h"

#include "base/heap.h"
#include "proto/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rte_string_fns.h>

enum {
	LOOPBACK = 1, /* Its index in every namespace. */
	REQUEST_BYTES = 256,
	CONDEMNED = 0x74706b65, /* A group of devices that nobody else is likely to use. */
	ANSWER_BYTES = 32768,
};

static const char mark[] = "turnpike";

struct request {
	_Alignas(struct nlmsghdr) char bytes[REQUEST_BYTES];
};

/* What a listing has found. */
struct findings {
	unsigned ifindex; /* That was asked about. */
	struct finding {
		unsigned ifindex;
		struct tp_prefix address;
	} * each;
	size_t count, capacity;
};

static void note(struct findings *findings, struct finding finding)
{
	findings->each =
		tp_grow(findings->each, &findings->capacity, findings->count + 1, sizeof(finding));
	findings->each[findings->count++] = finding;
}

/* Nothing else changes these devices, so a listing that the kernel calls interrupted will do. */
static bool ask(const struct tp_namespace *space, struct nlmsghdr *request, mnl_cb_t read,
		struct findings *findings)
{
	_Alignas(struct nlmsghdr) char answer[ANSWER_BYTES];
	int result = MNL_CB_OK;

	request->nlmsg_flags |= NLM_F_REQUEST | (read ? NLM_F_DUMP : NLM_F_ACK);
	if (mnl_socket_sendto(space->netlink, request, request->nlmsg_len) < 0)
		return false;
	while (result == MNL_CB_OK) {
		int size = (int)mnl_socket_recvfrom(space->netlink, answer, sizeof(answer));
		int left = size;

		if (size < 0)
			return false;
		for (struct nlmsghdr *each = (void *)answer; mnl_nlmsg_ok(each, left);
		     each = mnl_nlmsg_next(each, &left))
			each->nlmsg_flags &= ~NLM_F_DUMP_INTR;
		result = mnl_cb_run(answer, (size_t)size, 0, 0, read, findings);
	}
	return result == MNL_CB_STOP;
}

static struct nlmsghdr *about_link(struct request *request, uint16_t type, unsigned ifindex)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(message, sizeof(*link));

	message->nlmsg_type = type;
	link->ifi_index = (int)ifindex;
	if (type == RTM_SETLINK)
		link->ifi_flags = link->ifi_change = IFF_UP;
	return message;
}

static struct nlmsghdr *about_address(struct request *request, uint16_t type, unsigned ifindex)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);
	struct ifaddrmsg *address = mnl_nlmsg_put_extra_header(message, sizeof(*address));

	message->nlmsg_type = type;
	address->ifa_index = ifindex;
	return message;
}

/* The request for an index must go to a socket in the device's namespace, and any will do. */
int tp_device_open(const struct tp_namespace *space, const char *name, unsigned *ifindex)
{
	struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
	int fd = tp_namespace_open_file(space, "/dev/net/tun", O_RDWR | O_NONBLOCK);

	rte_strscpy(request.ifr_name, name, sizeof(request.ifr_name));
	if (fd < 0)
		return -1;
	if (ioctl(fd, TUNSETIFF, &request) == 0 &&
	    ioctl(mnl_socket_get_fd(space->netlink), SIOCGIFINDEX, &request) == 0) {
		*ifindex = (unsigned)request.ifr_ifindex;
		return fd;
	}

	int reason = errno;

	close(fd);
	errno = reason == EINVAL ? EEXIST : reason; /* A device of another kind has the name. */
	return -1;
}

bool tp_device_persist(int fd, bool persists)
{
	return ioctl(fd, TUNSETPERSIST, (unsigned long)persists) == 0;
}

/* Linux can take a second to tell daemons of the change, and drops what they send meanwhile. Recent
 * kernels act at once on a question about the device. */
bool tp_device_set_carrier(const struct tp_namespace *space, int fd, unsigned ifindex,
			   bool has_carrier)
{
	struct request request = {0};

	if (ioctl(fd, TUNSETCARRIER, &(int){has_carrier}) != 0)
		return false;
	ask(space, about_link(&request, RTM_GETLINK, ifindex), NULL, NULL);
	return true;
}

static int read_address(const struct nlmsghdr *message, void *context)
{
	struct findings *findings = context;
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	enum tp_family family = header->ifa_family == AF_INET ? TP_IPV4 : TP_IPV6;
	const struct nlattr *attribute;

	if (header->ifa_index != findings->ifindex)
		return MNL_CB_OK;
	mnl_attr_for_each(
		attribute, message,
		sizeof(*header)) if (mnl_attr_get_type(attribute) ==
					     (family == TP_IPV4 ? IFA_LOCAL : IFA_ADDRESS) &&
				     mnl_attr_get_payload_len(attribute) ==
					     tp_family_bits(family) / 8)
		note(findings,
		     (struct finding){header->ifa_index,
				      {tp_address_read(family, mnl_attr_get_payload(attribute)),
				       header->ifa_prefixlen}});
	return MNL_CB_OK;
}

static bool change_address(const struct tp_namespace *space, uint16_t type, unsigned ifindex,
			   struct tp_prefix prefix)
{
	struct request request = {0};
	struct nlmsghdr *message = about_address(&request, type, ifindex);
	struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	bool is_ipv6 = prefix.address.family == TP_IPV6;
	uint8_t bytes[16];

	header->ifa_family = is_ipv6 ? AF_INET6 : AF_INET;
	header->ifa_prefixlen = prefix.length;
	if (type == RTM_NEWADDR) {
		message->nlmsg_flags = NLM_F_CREATE | NLM_F_EXCL;
		header->ifa_flags = is_ipv6 ? IFA_F_NODAD : 0;
	}
	tp_address_write(bytes, prefix.address);
	mnl_attr_put(message, IFA_LOCAL, tp_family_bits(prefix.address.family) / 8, bytes);
	mnl_attr_put(message, IFA_ADDRESS, tp_family_bits(prefix.address.family) / 8, bytes);
	return ask(space, message, NULL, NULL) || errno == EEXIST ||
	       (is_ipv6 && errno == EOPNOTSUPP);
}

static bool is_among(const struct tp_device_settings *settings, struct tp_prefix prefix)
{
	for (size_t i = 0; i < settings->address_count; i++)
		if (settings->addresses[i].length == prefix.length &&
		    tp_address_equal(settings->addresses[i].address, prefix.address))
			return true;
	return false;
}

/* New ones come first, because a device that loses its last address loses its routes. IPv6 refuses
 * an address that it has with another length, so they come once more. */
static bool set_addresses(const struct tp_namespace *space, unsigned ifindex,
			  const struct tp_device_settings *settings)
{
	struct request request = {0};
	struct findings had = {.ifindex = ifindex};
	bool is_set = ask(space, about_address(&request, RTM_GETADDR, ifindex), read_address, &had);

	for (size_t i = 0; is_set && i < settings->address_count; i++)
		is_set = change_address(space, RTM_NEWADDR, ifindex, settings->addresses[i]);
	for (size_t i = 0; is_set && i < had.count; i++)
		is_set = is_among(settings, had.each[i].address) ||
			 change_address(space, RTM_DELADDR, ifindex, had.each[i].address);
	for (size_t i = 0; is_set && had.count > 0 && i < settings->address_count; i++)
		is_set = change_address(space, RTM_NEWADDR, ifindex, settings->addresses[i]);
	free(had.each);
	return is_set;
}

bool tp_device_configure(const struct tp_namespace *space, unsigned ifindex,
			 const struct tp_device_settings *settings)
{
	struct request request = {0};
	struct nlmsghdr *message = about_link(&request, RTM_SETLINK, ifindex);
	struct ifinfomsg *link = mnl_nlmsg_get_payload(message);

	link->ifi_change |= IFF_NOARP;
	link->ifi_flags |= settings->lacks_neighbors ? IFF_NOARP : 0;
	mnl_attr_put(message, IFLA_ADDRESS, sizeof(settings->mac), &settings->mac);
	mnl_attr_put_u32(message, IFLA_MTU, settings->mtu);
	mnl_attr_put_str(message, IFLA_IFALIAS, mark);
	return ask(space, message, NULL, NULL) && set_addresses(space, ifindex, settings);
}

static bool ask_with_group(const struct tp_namespace *space, uint16_t type, unsigned ifindex)
{
	struct request request = {0};
	struct nlmsghdr *message = about_link(&request, type, ifindex);

	mnl_attr_put_u32(message, IFLA_GROUP, CONDEMNED);
	return ask(space, message, NULL, NULL);
}

bool tp_device_condemn(const struct tp_namespace *space, unsigned ifindex)
{
	return ask_with_group(space, RTM_NEWLINK, ifindex);
}

bool tp_devices_delete_condemned(const struct tp_namespace *space)
{
	return ask_with_group(space, RTM_DELLINK, 0);
}

static int read_marked_link(const struct nlmsghdr *message, void *findings)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *attribute;

	mnl_attr_for_each(
		attribute, message,
		sizeof(*header)) if (mnl_attr_get_type(attribute) == IFLA_IFALIAS &&
				     mnl_attr_get_payload_len(attribute) == sizeof(mark) &&
				     memcmp(mnl_attr_get_payload(attribute), mark, sizeof(mark)) ==
					     0)
		note(findings, (struct finding){.ifindex = (unsigned)header->ifi_index});
	return MNL_CB_OK;
}

bool tp_devices_tidy(const struct tp_namespace *space,
		     bool (*is_wanted)(const void *context, unsigned ifindex), const void *context,
		     bool *is_ours)
{
	struct request request = {0};
	struct nlmsghdr *message = about_link(&request, RTM_SETLINK, LOOPBACK);
	struct findings marked = {0};

	if (space->is_new)
		mnl_attr_put_str(message, IFLA_IFALIAS, mark);

	bool is_tidy = ask(space, message, NULL, NULL) &&
		       ask(space, about_link(&request, RTM_GETLINK, 0), read_marked_link, &marked);

	for (size_t i = 0; is_tidy && i < marked.count; i++) {
		unsigned ifindex = marked.each[i].ifindex;

		if (ifindex == LOOPBACK)
			*is_ours = true;
		else if (!is_wanted(context, ifindex))
			is_tidy =
				ask(space, about_link(&request, RTM_DELLINK, ifindex), NULL, NULL);
	}
	free(marked.each);
	return is_tidy;
}
