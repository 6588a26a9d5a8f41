/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of what processes map: ELF files, the vDSO and generated code. */
#ifndef PERFX_SYMBOLS_USER_H
#define PERFX_SYMBOLS_USER_H

#include "symbols/dso.h"

/* Returns the DSO that a process's mapping refers to. Reads no file. */
struct dso *user_dso(struct dsos *dsos, const struct mapped_file *file);
/* @offset is an offset in the file, or for generated code the address. Loads @dso on first use. */
struct raw_symbol user_symbol(struct dso *dso, uint64_t offset);

#endif
