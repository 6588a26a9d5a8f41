/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_VERSION_H
#define PERFX_BASE_VERSION_H

#define PERFX_VERSION "0.1.0"

#endif
