# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of --control share, on the host and in the guest.

# Makes the FIFOs, and "./tell COMMAND", which returns once that is acknowledged.
make_control() {
	mkfifo commands acks
	# The FIFOs are opened first and both ways, since an open would block once perfx has exited.
	# shellcheck disable=SC2016 # the script expands it
	printf '%s\n' '#!/bin/bash' 'exec 5<>commands 6<>acks' 'echo "$*" >&5' \
		'IFS= read -r -t 30 -d "" answer <&6 && [[ $answer == ack? ]]' >tell
	chmod +x tell
	# shellcheck disable=SC2034 # the tests use it
	CONTROL=--control=fifo:commands,acks
}
