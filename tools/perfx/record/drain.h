/* SPDX-License-Identifier: GPL-2.0 */
/* Moves records from the rings to the tape. All that is done for each record is done here. */
#ifndef PERFX_RECORD_DRAIN_H
#define PERFX_RECORD_DRAIN_H

#include "counters/rings.h"
#include "meter/meter.h"
#include "record/file/record_file.h"

struct drain {
	struct rings *rings;
	struct event_ids *event_ids;
	struct meter *meter;
	struct record_file *file;
	/* If set, gets the ID of each process that is born. */
	GHashTable *processes;
	/* If set, gets a copy of each record that describes a task. */
	GByteArray *task_records;

	uint64_t samples;
	/* The file has reached its size limit, and takes no more. */
	bool full;
	uint64_t scratch[RING_SCRATCH_SIZE / sizeof(uint64_t)];
};

/* One pass over all rings. */
void drain_rings(struct drain *drain);
/* After the last pass: adds the losses that the kernel had no room to tell. */
void drain_last_losses(struct drain *drain);

#endif
