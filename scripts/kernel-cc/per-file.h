/* SPDX-License-Identifier: GPL-2.0 */
/* The macros that differ from file to file. They must come after the precompiled header. */

#undef KBUILD_MODNAME
#define KBUILD_MODNAME THIS_KBUILD_MODNAME
#define KBUILD_BASENAME THIS_KBUILD_BASENAME
#define KBUILD_MODFILE THIS_KBUILD_MODFILE
#define __KBUILD_MODNAME THIS___KBUILD_MODNAME

#ifdef THIS_FILE_DEFINES_PR_FMT
#undef pr_fmt
#endif
