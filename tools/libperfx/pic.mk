# SPDX-License-Identifier: GPL-2.0
# perfx and libperfx link the same objects, so those must suit a shared library.

SHARED_OBJECTS := $(call objects,$(CORE_SOURCES) tools/libperfx/perfx.c)

$(SHARED_OBJECTS): PERFX_CFLAGS += -fPIC -fno-semantic-interposition
$(SHARED_OBJECTS): tools/libperfx/pic.mk
