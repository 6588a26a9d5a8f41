# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The options and the guest that both ground-truth benchmarks have.

TRUTH=$ROOT/tools/bench/truth
kernel=6.12 short=no only=''

parse_options kernel:,short,only: "$@"
set -- "${OPTIONS[@]}"
while [[ $1 != -- ]]; do
	case $1 in
	--kernel) kernel=$2; shift ;;
	--only) only=$2; shift ;;
	--short) short=yes ;;
	*) show_help ;;
	esac
	shift
done
(($# == 1)) || bad_usage "unexpected argument '$2'"
"$SCRIPTS/deps" test

counted_guest() {
	"$SCRIPTS/vm" --kernel "$kernel" --icount --timeout 3000 "$@"
}

show_and_judge() {
	local rows

	rows=$(cat)
	echo "$rows"
	[[ $short == no || $rows != *missed* ]] || die "a target was missed"
}
