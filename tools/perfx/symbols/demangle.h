/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SYMBOLS_DEMANGLE_H
#define PERFX_SYMBOLS_DEMANGLE_H

/* Returns a C++ or Rust name without parameters or hash, which the caller frees; else NULL. */
char *demangle(const char *name);

#endif
