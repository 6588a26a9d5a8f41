/* SPDX-License-Identifier: GPL-2.0 */
/* perf's --control: another program pauses and resumes the events, with a command on each line. */
#ifndef PERFX_COUNTERS_CONTROL_H
#define PERFX_COUNTERS_CONTROL_H

#include "counters/counters.h"

/* What is left for the caller to do about a command, before control_acknowledge(). */
enum control_request {
	CONTROL_NO_COMMAND,
	CONTROL_NOTHING,
	/* Events have been paused or resumed. */
	CONTROL_SWITCHED,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
};

typedef struct control control_t;

/* @where is "fifo:COMMANDS[,ACKS]" or "fd:COMMANDS[,ACKS]". Returns NULL on failure. */
struct control *control_open(const char *where, GError **error);
void control_close(struct control *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(control_t, control_close)

/* Returns the descriptor to poll, or -1 if @control is NULL or its writers have all gone. */
int control_fd(const struct control *control);
/* Takes the next command, if one is waiting. Adds messages for the user to @notes. */
enum control_request control_take(struct control *control, struct counters *counters,
				  GPtrArray *notes);
/* Tells the sender that its command has been carried out. It never blocks. */
void control_acknowledge(struct control *control);

#endif
