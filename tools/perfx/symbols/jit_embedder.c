// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit_embedder.h"

#include "perfdata/carrier.h"
#include "symbols/mapping.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each takes up to three descriptors. The files of further ones are opened only at the end. */
#define RUNTIMES_HELD_MAX 64
#define PIECE_SIZE (CARRIER_PAYLOAD_MAX - sizeof(struct embedded_jit_file))

struct runtime {
	uint32_t pid;
	/* A process writes its map in its own /tmp, under the PID that it sees. */
	uint32_t own_pid;
	int tmp_fd;
	int fds[NR_JIT_FORMATS];
	char *dump_path;
	bool held;
};

struct jit_embedder {
	GHashTable *runtimes; /* struct runtime, by its PID */
	GPtrArray *held;
};

static void close_files(struct runtime *runtime)
{
	int *fds[] = { &runtime->tmp_fd, &runtime->fds[JIT_MAP], &runtime->fds[JIT_DUMP] };

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
		if (*fds[i] >= 0)
			close(*fds[i]);
		*fds[i] = -1;
	}
}

static void runtime_free(void *member)
{
	struct runtime *runtime = member;

	close_files(runtime);
	g_free(runtime->dump_path);
	g_free(runtime);
}

struct jit_embedder *jit_embedder_new(void)
{
	struct jit_embedder *embedder = g_new(struct jit_embedder, 1);

	embedder->runtimes = g_hash_table_new_full(g_int_hash, g_int_equal, runtime_free, NULL);
	embedder->held = g_ptr_array_new();
	return embedder;
}

void jit_embedder_free(struct jit_embedder *embedder)
{
	g_hash_table_unref(embedder->runtimes);
	g_ptr_array_unref(embedder->held);
	g_free(embedder);
}

/* Anyone can put a link, a FIFO or a device under these names, so only a regular file is opened. */
static int open_regular(int folder, const char *name)
{
	struct stat status;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return -1;
	return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static void open_tmp(struct runtime *runtime)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root/tmp", runtime->pid);

	runtime->own_pid = innermost_pid(runtime->pid);
	runtime->tmp_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (runtime->tmp_fd >= 0 && runtime->own_pid)
		return;
	/* The process has gone, or is another user's. */
	close_files(runtime);
	runtime->own_pid = runtime->pid;
	runtime->tmp_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A runtime may replace its map, so a file that is there now wins over one that was opened. */
static void open_map(struct runtime *runtime)
{
	char name[32];
	int fd;

	if (runtime->tmp_fd < 0)
		open_tmp(runtime);
	g_snprintf(name, sizeof(name), "perf-%u.map", runtime->own_pid);
	fd = open_regular(runtime->tmp_fd, name);
	if (fd < 0)
		return;
	if (runtime->fds[JIT_MAP] >= 0)
		close(runtime->fds[JIT_MAP]);
	runtime->fds[JIT_MAP] = fd;
}

static void open_dump(struct runtime *runtime)
{
	g_autofree char *inside = NULL;

	if (!runtime->dump_path || runtime->fds[JIT_DUMP] >= 0)
		return;
	inside = g_strdup_printf("/proc/%u/root%s", runtime->pid, runtime->dump_path);
	runtime->fds[JIT_DUMP] = open_regular(AT_FDCWD, inside);
	if (runtime->fds[JIT_DUMP] < 0)
		runtime->fds[JIT_DUMP] = open_regular(AT_FDCWD, runtime->dump_path);
}

void jit_embedder_see_mapping(struct jit_embedder *embedder, const struct mapped_file *file)
{
	struct runtime *runtime = g_hash_table_lookup(embedder->runtimes, &file->pid);

	if (!runtime) {
		runtime = g_new(struct runtime, 1);
		*runtime = (struct runtime){ .pid = file->pid,
					     .tmp_fd = -1,
					     .fds = { -1, -1 },
					     .held = embedder->held->len < RUNTIMES_HELD_MAX };
		g_hash_table_add(embedder->runtimes, runtime);
		if (runtime->held) {
			g_ptr_array_add(embedder->held, runtime);
			open_map(runtime);
		}
	}
	if (!runtime->dump_path && mapping_is_jitdump(file)) {
		runtime->dump_path = g_strdup(file->path);
		if (runtime->held)
			open_dump(runtime);
	}
}

void jit_embedder_open_maps(struct jit_embedder *embedder)
{
	for (guint i = 0; i < embedder->held->len; i++) {
		struct runtime *runtime = embedder->held->pdata[i];

		if (runtime->fds[JIT_MAP] < 0)
			open_map(runtime);
	}
}

static void put_file(const struct runtime *runtime, enum jit_format format, GByteArray *out,
		     uint64_t room)
{
	g_autofree struct embedded_jit_file *payload = g_malloc(CARRIER_PAYLOAD_MAX);
	int fd = runtime->fds[format];
	guint begin = out->len;
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status) || (uint64_t)status.st_size > room - begin)
		return;
	*payload = (struct embedded_jit_file){ runtime->pid, format };
	while (out->len <= room && (size = read(fd, payload + 1, PIECE_SIZE)) > 0)
		carrier_append(out, CARRIER_JIT_FILE, EMBEDDED_VERSION, payload,
			       sizeof(*payload) + size);
	if (out->len > room)
		g_byte_array_set_size(out, begin);
}

void jit_embedder_put(struct jit_embedder *embedder, const struct sampled_processes *sampled,
		      GByteArray *out, uint64_t room)
{
	struct runtime *runtime;
	GHashTableIter runtimes;

	g_hash_table_iter_init(&runtimes, embedder->runtimes);
	while (g_hash_table_iter_next(&runtimes, (void **)&runtime, NULL)) {
		if (!sampled_processes_has(sampled, runtime->pid))
			continue;
		open_map(runtime);
		open_dump(runtime);
		put_file(runtime, JIT_MAP, out, room);
		put_file(runtime, JIT_DUMP, out, room);
		close_files(runtime);
	}
}
