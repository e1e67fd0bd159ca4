/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <threading/thread.h>
#include <unistd.h>

/* An orderly end would tell the peers to delete SAs that a standby may be using by now. */
static _Noreturn void vanish(void)
{
	_exit(EXIT_SUCCESS);
}

void tp_channel_send(const struct tp_keying_header *header, struct tp_bytes body)
{
	struct iovec parts[] = {{(void *)header, sizeof(*header)}, {(void *)body.data, body.size}};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = countof(parts)};

	while (sendmsg(TP_CHARON_KEYING, &message, MSG_NOSIGNAL) < 0)
		if (errno != EINTR)
			vanish();
}

size_t tp_channel_receive(struct tp_keying_message *message)
{
	bool was_cancelable = thread_cancelability(true);
	ssize_t size;

	do
		size = recv(TP_CHARON_KEYING, message, sizeof(*message), 0);
	while (size < 0 && errno == EINTR);
	thread_cancelability(was_cancelable);
	if (size < (ssize_t)sizeof(message->header))
		vanish();
	return (size_t)size - sizeof(message->header);
}

tp_u128 tp_number_of(chunk_t bytes)
{
	tp_u128 number = 0;

	for (size_t i = 0; i < bytes.len; i++)
		number = number << 8 | bytes.ptr[i];
	return number;
}

static struct tp_address address_of(host_t *host)
{
	return (struct tp_address){tp_number_of(host->get_address(host)),
				   host->get_family(host) == AF_INET ? TP_IPV4 : TP_IPV6};
}

struct tp_endpoints tp_ends_of(host_t *source, host_t *destination)
{
	return (struct tp_endpoints){address_of(source), address_of(destination),
				     source->get_port(source), destination->get_port(destination)};
}

host_t *tp_host_of(struct tp_address address, uint16_t port)
{
	uint8_t bytes[sizeof(address.value)];
	size_t size = tp_family_bits(address.family) / 8;

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(address.value >> 8 * (size - 1 - i));
	return host_create_from_chunk(address.family == TP_IPV4 ? AF_INET : AF_INET6,
				      chunk_create(bytes, size), port);
}

uint32_t tp_connection_of(ike_sa_t *ike_sa)
{
	peer_cfg_t *config = ike_sa ? ike_sa->get_peer_cfg(ike_sa) : NULL;

	return config ? config->get_if_id(config, true) : 0;
}
