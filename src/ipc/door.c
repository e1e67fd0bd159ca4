#include "ipc/door.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union attachment {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

void tp_door_give(int connection, int door)
{
	int cause = door < 0 ? errno : 0;
	union attachment attachment = {{CMSG_LEN(sizeof(door)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {
		.msg_iov = &(struct iovec){&cause, sizeof(cause)},
		.msg_iovlen = 1,
		.msg_control = &attachment,
		.msg_controllen = door < 0 ? 0 : sizeof(attachment),
	};

	memcpy(CMSG_DATA(&attachment.header), &door, sizeof(door));
	sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

int tp_door_take(int connection)
{
	int cause = 0, door = -1;
	union attachment attachment = {0};
	struct msghdr message = {
		.msg_iov = &(struct iovec){&cause, sizeof(cause)},
		.msg_iovlen = 1,
		.msg_control = &attachment,
		.msg_controllen = sizeof(attachment),
	};

	if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return -1;
	if (attachment.header.cmsg_type == SCM_RIGHTS)
		memcpy(&door, CMSG_DATA(&attachment.header), sizeof(door));
	else
		errno = cause != 0 ? cause : ECONNRESET;
	return door;
}
