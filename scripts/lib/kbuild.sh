# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# A kernel build folder: src/ is the source with the patched files laid over it, obj/ the
# products. A file in src/ changes only when its content does, so kbuild redoes no more than it must.

# select_source VERSION: sets the unpatched tree, its digest, and the name for its build folders.
select_source() {
	source=$("$SCRIPTS/kernel-source" --kernel "$1")
	source_key=$("$SCRIPTS/kernel-source" --kernel "$1" --key)
	source_owner=$source_key
	# A user's tree keeps its build folders while it is edited.
	[[ $source == "$CACHE"/sources/* ]] || source_owner=$(digest <<<"$source")
}

# kbuild FOLDER ARCH MAKE_ARGUMENT..., with TRIPLET set. The caller's make and
# compiler settings stay out, since they are not part of any cache key.
kbuild() {
	env -i PATH="$PATH" LC_ALL=C TMPDIR="${TMPDIR:-/tmp}" KBUILD_BUILD_USER=perfx \
		KBUILD_BUILD_HOST=perfx KBUILD_BUILD_VERSION=1 \
		KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970' \
		make -j"$JOBS" --no-print-directory -C "$1/src" O="$1/obj" ARCH="$2" \
		CROSS_COMPILE="$TRIPLET-" "${@:3}" </dev/null
}

# fragment_options NAME...: the settings of these fragments; a later one overrides an earlier.
fragment_options() {
	local names=("${@/#/$ROOT/Kconfig-fragments/}")

	awk 'match($0, /^(# )?CONFIG_[A-Za-z0-9_]+/) {
		name = substr($0, 1, RLENGTH); sub(/^# /, "", name); setting[name] = $0
	} END { for (name in setting) print setting[name] }' "${names[@]/%/.config}" | LC_ALL=C sort
}

# configure FOLDER ARCH OPTIONS: Kconfig drops an option silently when its needs are not met.
configure() {
	local lost

	mkdir -p "$1/obj"
	echo "$3" >"$1/wanted.config"
	kbuild "$1" "$2" -s KCONFIG_ALLCONFIG="$1/wanted.config" allnoconfig
	lost=$(
		# Newer kernels have only SYSCTL, which is checked, where older ones also have PROC_SYSCTL.
		grep '^CONFIG' "$1/wanted.config" | grep -vxF -e CONFIG_PROC_SYSCTL=y -f "$1/obj/.config"
		sed -n 's/^# \(CONFIG.*\) is not set/\1=y/p' "$1/wanted.config" |
			grep -xFf - "$1/obj/.config" | sed 's/=y/=n/'
	) || true
	[[ -z $lost ]] || die "Kconfig did not keep these options: ${lost//$'\n'/ }"
}

# link_source FOLDER SOURCE KEY
link_source() {
	[[ $(cat "$1/source.key" 2>/dev/null) != "$3" ]] || return 0
	mkdir -p "$1/src"
	rm -f "$1/source.key"
	rsync -a --delete --exclude=.git --link-dest="$2" "$2/" "$1/src/"
	# A restored file has its old time back; lay_over must give it a new one.
	[[ ! -f $1/patched ]] || (cd "$1/src" && xargs -r rm -f <../patched)
	if [[ -e $1/src/.config || -d $1/src/include/config ]]; then
		env -i PATH="$PATH" make -s -C "$1/src" mrproper
		rm -rf "$1"/src/arch/*/include/generated
	fi
	echo "$3" >"$1/source.key"
}

# lay_over FOLDER SOURCE STAGE: src/ gets STAGE's files, and loses those of the last STAGE.
lay_over() {
	local file wanted

	find "$3" -type f -printf '%P\n' >>"$1/patched"
	sort -uo "$1/patched" "$1/patched"
	while read -r file; do
		wanted=$3/$file
		[[ -e $wanted ]] || wanted=$2/$file
		! cmp -s "$wanted" "$1/src/$file" || continue
		# Never write through: the file may be a hard link into the source.
		rm -f "$1/src/$file"
		[[ -e $wanted ]] || continue
		mkdir -p "$(dirname "$1/src/$file")"
		cp "$wanted" "$1/src/$file"
	done <"$1/patched"
}

# stage_patch SOURCE STAGE PATCH: applies it in STAGE, which first gets the files that it lacks.
stage_patch() {
	local file

	sed -n 's|^--- a/\([^[:space:]]*\).*|\1|p' "$3" | while read -r file; do
		[[ -e $2/$file ]] || install -Dm644 "$1/$file" "$2/$file"
	done
	patch -s -d "$2" -p1 --force --no-backup-if-mismatch -r - <"$3" >&2 || die "$3 does not fit"
}

# stage_series SOURCE STAGE: the files that the series changes, as it leaves them.
stage_series() {
	[[ -e $1/kernel/events/overhead.c ]] || "$SCRIPTS/apply-series" --stage "$2" "$1"
	[[ -z ${EXTRA_PATCH:-} ]] || stage_patch "$1" "$2" "$EXTRA_PATCH"
}

# install_compiler FOLDER, with TRIPLET set: see scripts/kernel-cc/compiler. Objects depend on its
# headers, so those keep their times unless they change. An earlier build's .gch files are stale.
install_compiler() {
	rm -rf "$1"/cc/{precompiled,errors.log}
	mkdir -p "$1/cc/precompiled"
	install -C -m644 -t "$1/cc" "$SCRIPTS"/kernel-cc/*.h
	install "$SCRIPTS/kernel-cc/compiler" "$1/cc/$TRIPLET-gcc"
}

# tree_digest DIR [FIND_TEST...]
tree_digest() {
	(cd "$1" && find . -type f "${@:2}" -print0 | LC_ALL=C sort -z | xargs -0r sha1sum) | digest
}

# Passes a build's output to a log, and says every 15 seconds how far it has come.
show_progress() {
	local line objects=0 start=$SECONDS shown=$SECONDS

	tee "$1" | while read -r line; do
		[[ $line == CC\ * ]] || continue
		objects=$((objects + 1))
		((SECONDS - shown >= 15)) || continue
		shown=$SECONDS
		say "$objects files compiled in $((SECONDS - start)) s, now ${line##* }"
	done
}

# logged_kbuild FOLDER ARCH MAKE_ARGUMENT...
logged_kbuild() {
	if ! kbuild "$@" 2>&1 | show_progress "$1/build.log"; then
		grep -vE '^  [A-Z]+ ' "$1/build.log" | tail -n 60 >&2
		die "the build failed; its log is $1/build.log"
	fi
	grep -A4 'warning:' "$1/build.log" >&2 || true
}
