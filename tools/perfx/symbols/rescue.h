/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A container's files go when it does. The recorder holds on to them, and at its
 * end caches those of each file system whose code was sampled.
 */
#ifndef PERFX_SYMBOLS_RESCUE_H
#define PERFX_SYMBOLS_RESCUE_H

#include "symbols/image.h"
#include "symbols/symbolizer.h"

struct rescue;

/* Takes @image, which has a build ID. Makes *@rescue on first use. */
void rescue_hold(struct rescue **rescue, const struct mapped_file *file, struct image *image);
/* Each mapping of a held file. */
void rescue_see_mapping(struct rescue *rescue, const struct mapped_file *file);
void rescue_see_addresses(struct rescue *rescue, const uint64_t *addresses, size_t count);
void rescue_store(const struct rescue *rescue);
void rescue_free(struct rescue *rescue);

#endif
