/* SPDX-License-Identifier: GPL-2.0 */
/* Fetches files by build ID from the servers that DEBUGINFOD_URLS lists. */
#ifndef PERFX_SYMBOLS_DEBUGINFOD_H
#define PERFX_SYMBOLS_DEBUGINFOD_H

#include "symbols/dso.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_FILE,
};

/* Returns the file, which the caller frees; or NULL if no server has it, or none is to be asked. */
struct image *debuginfod_fetch(struct dsos *dsos, const struct build_id *id,
			       enum debuginfod_file file);

#endif
