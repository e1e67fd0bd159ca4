#include "inspect/gateway/tftp.h"

#include "pipeline/gateway/control.h"

/* A request announces the port that it comes from. */
static void read_datagram(struct tp_visit *visit, struct tp_control *control)
{
	const struct tp_parent *parent = &control->parent;
	struct tp_announcement announcement = {
		.direction = TP_TO_SERVER,
		.address = parent->original.source,
		.port = parent->original.source_port,
		.public_port = parent->translated.source_port,
		.count = 1,
	};

	if (visit->direction == TP_TO_CLIENT) {
		/* The server has kept its port, so this session is the transfer. */
		control->has_seen_enough = tp_tftp_is_transfer(visit->payload);
	} else if (tp_tftp_is_request(visit->payload)) {
		tp_control_withdraw_all(visit, control);
		tp_control_expect(visit, control, &announcement);
	}
}

const struct tp_gateway_kind tp_tftp_gateway = {
	.purpose = "the server's answer from another port",
	.announced_protocol = IPPROTO_UDP,
	.patience_s = 30,
	.most_promises = 1,
	.read_datagram = read_datagram,
};
