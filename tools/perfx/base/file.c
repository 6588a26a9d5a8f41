// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(int fd, const void *bytes, size_t size, int mode)
{
	FILE *file = fdopen(fd, "w");
	bool written = file && !fchmod(fd, mode) && fwrite(bytes, 1, size, file) == size;

	return !(file ? fclose(file) : close(fd)) && written;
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
