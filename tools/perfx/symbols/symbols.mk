# SPDX-License-Identifier: GPL-2.0

# For the checksum in .gnu_debuglink, and for MiniDebugInfo.
PERFX_PACKAGES += zlib liblzma
