/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The headers that most of the kernel's files include. None may include
 * <linux/perf_event.h>, or a change to that would recompile every file.
 */

/* Their order matters, so the formatter must not sort them. */
/* clang-format off */

/* kbuild puts these three ahead of every file. */
#include <linux/compiler-version.h>
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

/* A few inline functions put this in their messages. per-file.h gives it its real value. */
#define KBUILD_MODNAME "kernel"

#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/swap.h>
#include <linux/uaccess.h>

#ifdef WITH_NET_HEADERS
#include <linux/filter.h>
#include <linux/netdevice.h>
#include <net/ip.h>
#include <net/sock.h>
#endif
