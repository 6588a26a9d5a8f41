/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of the recorder, for any command that needs one. It prints nothing.
 *
 *	recorder_new()		sets up; the workload waits, and no existing file is touched
 *	recorder_run()		records until something ends it, and finishes the file
 *	recorder_wait()		waits for --on-switch, and a workload that outlives the recording
 *	recorder_free()
 */
#ifndef PERFX_RECORD_RECORDER_H
#define PERFX_RECORD_RECORDER_H

#include "record/recorder_options.h"

struct recorder;

/* Borrows @options. Returns NULL, with an error, on failure; the workload has then not run. */
struct recorder *recorder_new(const struct recorder_options *options, GError **error);
/* On failure, what was written stays readable, and the workload is left running. */
bool recorder_run(struct recorder *recorder, GError **error);
const struct recorder_result *recorder_result(const struct recorder *recorder);
/* Hands the result's bill over to the caller. */
struct bill *recorder_take_bill(struct recorder *recorder);
/* Call after recorder_run(). Returns how the command ended, or NULL if none was started. */
const struct workload_result *recorder_wait(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

typedef struct recorder recorder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recorder_t, recorder_free)

#endif
