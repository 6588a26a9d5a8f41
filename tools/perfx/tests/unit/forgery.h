/* SPDX-License-Identifier: GPL-2.0 */
/* Makes up recordings, byte by byte and without perfx's writer, for the reader's tests. */
#ifndef PERFX_TESTS_FORGERY_H
#define PERFX_TESTS_FORGERY_H

#include "analysis/session.h"

#define FORGED_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
/* Of the first event. The next has this plus one. */
#define FORGED_ID 100

/* The fields from @id on go into each record that is added. Each record takes one nanosecond. */
typedef struct forgery {
	GByteArray *records;
	GArray *attrs;
	uint64_t id, time, period;
	int32_t pid, tid, cpu;
} forgery_t;

/* With one event. */
struct forgery *forgery_new(void);
void forgery_free(struct forgery *forgery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(forgery_t, forgery_free)

/* The attr may be changed until the next event is added. */
struct perf_event_attr *forge_event(struct forgery *forgery);

/* Pads @body to 8 bytes. A kernel record that is not a sample gets a sample_id. */
void forge_record(struct forgery *forgery, uint32_t type, uint16_t misc, const void *body,
		  size_t size);
#define FORGE_WORDS(forgery, type, ...)                                   \
	forge_record(forgery, type, 0, (const uint64_t[]){ __VA_ARGS__ }, \
		     sizeof((const uint64_t[]){ __VA_ARGS__ }))

/* A sample at @ip, in the mode that the address suggests; @rest is what follows its period. */
void forge_sample(struct forgery *forgery, uint64_t ip, const uint64_t *rest, size_t words);
#define FORGE_SAMPLE(forgery, ip, ...)                               \
	forge_sample(forgery, ip, (const uint64_t[]){ __VA_ARGS__ }, \
		     sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

void forge_round(struct forgery *forgery);
void forge_comm(struct forgery *forgery, const char *name);
void forge_mmap(struct forgery *forgery, uint64_t start, uint64_t size, const char *path);
/* The current task makes a new one, which becomes the current one. */
void forge_fork(struct forgery *forgery, int32_t pid, int32_t tid);
void forge_exit(struct forgery *forgery);

/* Replaces the records with compressed ones that each hold @piece_size bytes of one stream. */
void forgery_compress(struct forgery *forgery, uint32_t type, size_t piece_size);

/* The whole recording, with each attr stored in @attr_size bytes. */
GByteArray *forgery_as_file(const struct forgery *forgery, size_t attr_size);
GByteArray *forgery_as_pipe(const struct forgery *forgery, size_t attr_size);

struct reader *read_bytes(const void *bytes, size_t size, GError **error);
/* @options may be NULL. */
struct session *forgery_session(const struct forgery *forgery,
				const struct session_options *options);

#endif
