# SPDX-License-Identifier: GPL-2.0
# What runs in a guest. scripts/vm makes "guest" before each boot, which makes "guest-programs"
# with that guest's compiler and BUILD. Give guest-programs a prerequisite to add a program.

GUEST_ARCH ?= arm64
GUEST_TRIPLET = $(subst arm64,aarch64,$(GUEST_ARCH))-linux-gnu

# The unpacked Linux source, fetched when a recipe first uses it.
KERNEL_TREE = $(call once,KERNEL_TREE,scripts/kernel-source)

guest:
	+@scripts/deps bpf && sysroot=$$(scripts/userland --arch $(GUEST_ARCH) sysroot) && \
	PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR="$$sysroot" \
	PKG_CONFIG_LIBDIR="$$sysroot/usr/lib/$(GUEST_TRIPLET)/pkgconfig:$$sysroot/usr/share/pkgconfig" \
	$(MAKE) --no-print-directory guest-programs BUILD=build/guest/$(GUEST_ARCH) \
		CC="$(CCACHE) $(GUEST_TRIPLET)-gcc --sysroot=$$sysroot" AR=$(GUEST_TRIPLET)-ar

guest-programs: $(BUILD)/perfx workloads

.PHONY: guest guest-programs
