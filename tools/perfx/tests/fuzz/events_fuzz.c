// SPDX-License-Identifier: GPL-2.0
/* The event parser, and the parsers of values that it shares with the options. */
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"
#include "tests/hybrid_machine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_groups(const GPtrArray *events)
{
	const struct event *leader = NULL;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		g_autofree char *name = event_attr_name(&event->attr);

		if (event->leader == event)
			leader = event;
		g_assert(event->leader == leader);
		g_assert(event == leader || !event->attr.pinned);
		g_assert(*event->name && *name);
	}
}

static void check_values(const char *text)
{
	g_autofree struct cpus *cpus = cpus_parse(text, NULL);
	g_autofree char *safe = text_safe(text);
	uint64_t value;
	double percent;

	g_assert(g_utf8_validate(safe, -1, NULL) && !strpbrk(safe, "\033\n\r\b"));
	parse_count(text, &value, NULL);
	parse_size(text, &value, NULL);
	parse_duration(text, 1000, &value, NULL);
	g_assert(!parse_percent(text, &percent, NULL) || percent >= 0);
	for (unsigned int i = 1; cpus && i < cpus->count; i++)
		g_assert(cpus->cpu[i - 1] < cpus->cpu[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autoptr(GPtrArray) events = events_new();
	g_autoptr(GPtrArray) copies = NULL;
	g_autoptr(GError) error = NULL;

	if (!hybrid_root) {
		hybrid_machine_make();
		atexit(hybrid_machine_remove);
	}
	if (events_parse(events, text, &hybrid_machine, &error))
		g_assert(events->len && !error);
	else
		g_assert(!events->len && error && *error->message);
	copies = events_copy(events);
	check_groups(events);
	check_groups(copies);
	check_values(text);
	return 0;
}
