#include "inspect/gateway/tftp.h"

#include "inspect/protocol/text.h"

enum opcode {
	READ_REQUEST = 1,
	WRITE_REQUEST,
	DATA,
	ACKNOWLEDGEMENT,
	OPTIONS_ACKNOWLEDGEMENT = 6,
};

enum {
	OPCODE_SIZE = 2
};

static unsigned opcode_of(struct tp_bytes datagram)
{
	return datagram.size >= OPCODE_SIZE && datagram.data[0] == 0 ? datagram.data[1] : 0;
}

bool tp_tftp_is_request(struct tp_bytes datagram)
{
	unsigned opcode = opcode_of(datagram);
	struct tp_bytes rest = tp_bytes_after(datagram, OPCODE_SIZE);
	struct tp_bytes file = tp_text_take_until(&rest, '\0');
	size_t mode_size = tp_text_find(rest, '\0');

	return (opcode == READ_REQUEST || opcode == WRITE_REQUEST) && file.size > 0 &&
	       mode_size > 0 && mode_size < rest.size;
}

bool tp_tftp_is_transfer(struct tp_bytes datagram)
{
	unsigned opcode = opcode_of(datagram);

	return opcode == DATA || opcode == ACKNOWLEDGEMENT || opcode == OPTIONS_ACKNOWLEDGEMENT;
}
