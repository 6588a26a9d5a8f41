/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. A unit is read when it is first looked in. */
#ifndef PERFX_SYMBOLS_DWARF_SOURCE_H
#define PERFX_SYMBOLS_DWARF_SOURCE_H

#include "symbols/raw_frame.h"

#include <elfutils/libdw.h>
#include <glib.h>

/* Borrows @dwarf. */
struct dwarf_source *dwarf_source_new(Dwarf *dwarf);
void dwarf_source_free(struct dwarf_source *source);
/*
 * Appends a struct raw_frame to @frames for each function that is active at the link-time @address,
 * innermost first. Appends nothing if no unit covers the address.
 */
void dwarf_source_frames(struct dwarf_source *source, uint64_t address, GArray *frames);

#endif
