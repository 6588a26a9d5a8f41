// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* @bytes may map a file that has shrunk. write() then fails, where stdio would raise SIGBUS. */
static bool write_and_close(int fd, const char *bytes, size_t size, int mode)
{
	bool written = !fchmod(fd, mode);

	for (size_t done = 0; written && done < size;) {
		ssize_t count = write(fd, bytes + done, size - done);

		written = count > 0;
		done += count;
	}
	return !close(fd) && written;
}

bool file_replace(const char *path, const void *bytes, size_t size, int mode, GError **error)
{
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);

	if (fd >= 0 && write_and_close(fd, bytes, size, mode) && !rename(draft, path))
		return true;
	fail_errno(error, "cannot write %s", path);
	if (fd >= 0)
		unlink(draft);
	return false;
}
