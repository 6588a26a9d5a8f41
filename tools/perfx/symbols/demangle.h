/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SYMBOLS_DEMANGLE_H
#define PERFX_SYMBOLS_DEMANGLE_H

/* A C++ or Rust name without its parameters or hash, for the caller to free; else NULL. */
char *demangle(const char *name);

#endif
