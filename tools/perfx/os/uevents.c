// SPDX-License-Identifier: GPL-2.0
#include "os/uevents.h"

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define KERNEL_UEVENT_GROUP 1

int uevents_open(void)
{
	struct sockaddr_nl group = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENT_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&group, sizeof(group))) {
		close(fd);
		return -1;
	}
	return fd;
}

bool uevents_take(int fd)
{
	bool changed = false;

	while (fd >= 0) {
		/* A uevent starts with a string such as "online@/devices/system/cpu/cpu1". */
		char start[64] = "";

		/* ENOBUFS means that uevents were dropped, and one may have been a CPU's. */
		if (recv(fd, start, sizeof(start) - 1, 0) >= 0)
			changed |= strstr(start, "@/devices/system/cpu/") != NULL;
		else if (errno == ENOBUFS)
			changed = true;
		else
			break;
	}
	return changed;
}

void uevents_close(int fd)
{
	if (fd >= 0)
		close(fd);
}
