# SPDX-License-Identifier: GPL-2.0

# For the checksum in .gnu_debuglink.
PERFX_PACKAGES += zlib
