# SPDX-License-Identifier: GPL-2.0
# Reads the samples' times, and then the output of gaps. Prints what profiling truly cost: the
# recorder's CPU time, and for each sample the mean length of the gaps that hold one. In a gap of
# over 200 us the CPU was given to another task, or to another machine, so those are left out.

FNR == NR { samples[++count] = $1 * 1e9; next }
FNR == 1 { recorder_ns = $1; next }
{
	while (at < count && samples[at + 1] < $1)
		at++
	if (at < count && samples[at + 1] <= $2 && $2 - $1 < 200000) {
		lost_ns += $2 - $1
		found++
	}
}
END { if (found > count / 2) printf "%.0f\n", recorder_ns + count * lost_ns / found; else exit 1 }
