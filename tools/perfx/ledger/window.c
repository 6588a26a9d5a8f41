// SPDX-License-Identifier: GPL-2.0
#include "ledger/window.h"

#include "ledger/per_cpu.h"

void window_init(struct window *window, uint64_t from, uint64_t until, const int *cpus,
		 size_t nr_cpus)
{
	*window = (struct window){
		.from = from,
		.until = until ? until : UINT64_MAX,
		.cpus = nr_cpus ? g_new0(bool, LEDGER_MAX_CPUS) : NULL,
	};
	for (size_t i = 0; i < nr_cpus; i++) {
		if (cpus[i] >= 0 && cpus[i] < LEDGER_MAX_CPUS)
			window->cpus[cpus[i]] = true;
	}
}

void window_clear(struct window *window)
{
	g_free(window->cpus);
}

bool window_has(const struct window *window, uint64_t time, int cpu)
{
	if (time && (time < window->from || time > window->until))
		return false;
	return per_cpu_can_hold(cpu) && (!window->cpus || (cpu >= 0 && window->cpus[cpu]));
}

double window_share(const struct window *window, uint64_t begin, uint64_t end)
{
	uint64_t from = MAX(begin, window->from), until = MIN(end, window->until);

	if (from > until)
		return 0;
	return end > begin ? (double)(until - from) / (double)(end - begin) : 1;
}
