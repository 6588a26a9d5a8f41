/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's BPF programs, their run times and who holds them. It all needs CAP_SYS_ADMIN. */
#ifndef PERFX_OS_BPF_H
#define PERFX_OS_BPF_H

#include <glib.h>
#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

/* This is bpf(2). It does without libbpf, which a build may lack. */
int bpf_call(enum bpf_cmd command, union bpf_attr *request);

/* Moves *@id on to the next program's. Fails with errno ENOENT after the last. */
bool bpf_next_program(uint32_t *id);
/* Fills in the members of @info that are no arrays elsewhere. Fails if the program has gone. */
bool bpf_describe_program(uint32_t id, struct bpf_prog_info *info);
bool bpf_describe_descriptor(int fd, struct bpf_prog_info *info);
/* The kernel times every program while the descriptor is open. Returns -1 on failure. */
int bpf_start_timing(void);
/*
 * Returns a table from programs' IDs to the ID of a process that has a descriptor of the program,
 * of its link, or of its tracing event. This reads all of /proc. This process is left out.
 */
GHashTable *bpf_find_holders(void);

#endif
