/* SPDX-License-Identifier: GPL-2.0 */
/* What the recording side and the reading side must agree on about a mapping. */
#ifndef PERFX_SYMBOLS_MAPPING_H
#define PERFX_SYMBOLS_MAPPING_H

#include "symbols/embedded.h"
#include "symbols/mapped_file.h"

#define VDSO_OBJECT "[vdso]"

enum object_kind {
	OBJECT_OPAQUE, /* has no symbols of its own */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KERNEL,
	OBJECT_MODULE,
};

/* The head of anything that is kept in a hash table by the file that it is about. */
struct file_name {
	const char *path;
	struct file_key key;
	struct build_id build_id; /* where the record has one in place of the key */
};

/* For a mapping of a process: neither OBJECT_KERNEL nor OBJECT_MODULE. */
enum object_kind mapping_kind(const struct mapped_file *file);
/* Borrows the path. */
struct file_name mapping_name(const struct mapped_file *file);
/* A set of things that begin with a struct file_name. */
GHashTable *file_set_new(GDestroyNotify free_member);

int64_t timespec_ns(struct timespec time);

#endif
