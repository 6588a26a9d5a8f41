// SPDX-License-Identifier: GPL-2.0
/*
 * libdebuginfod is loaded on first use, as libdw loads it. Linking it would load libcurl and some
 * thirty more libraries into every run of perfx, which takes longer than 'perfx record -- true'.
 */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

struct image *debuginfod_fetch(struct dsos *dsos, const struct build_id *id,
			       enum debuginfod_file file)
{
	int (*find)(void *client, const unsigned char *id, int id_size, char **path);
	struct image *image = NULL;
	void (*end)(void *client);
	void *(*begin)(void);
	void *library, *client;
	char *path = NULL;
	int fd;

	if (!dsos->options.debuginfod || !id->size)
		return NULL;
	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library) {
		dsos_warn(dsos, "DEBUGINFOD_URLS is ignored: %s", dlerror());
		dsos->options.debuginfod = false;
		return NULL;
	}
	begin = dlsym(library, "debuginfod_begin");
	end = dlsym(library, "debuginfod_end");
	find = dlsym(library, file == DEBUGINFOD_EXECUTABLE ? "debuginfod_find_executable"
							    : "debuginfod_find_debuginfo");
	client = begin();
	if (!client)
		return NULL;
	fd = find(client, id->bytes, id->size, &path);
	end(client);
	if (fd >= 0) {
		image = image_open(path);
		close(fd);
		free(path);
	}
	if (image && !build_id_matches(&image->build_id, id))
		g_clear_pointer(&image, image_free);
	return image;
}
