/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_RECORD_FILE_TRACING_DATA_H
#define PERFX_RECORD_FILE_TRACING_DATA_H

#include "base/error.h"

/*
 * Appends the body of FEATURE_TRACING_DATA: the formats of the tracepoints among @events. Fails if
 * a format cannot be read from tracefs.
 */
bool tracing_data_put(GByteArray *out, const GPtrArray *events, GError **error);

#endif
