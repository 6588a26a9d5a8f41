// SPDX-License-Identifier: GPL-2.0
#include "events/terms.h"

#include <errno.h>
#include <string.h>

#define MODIFIERS "ukhpPIDGHSWe"

bool modifiers_are_valid(const char *modifiers)
{
	return *modifiers && !modifiers[strspn(modifiers, MODIFIERS)];
}

static bool has(const char *modifiers, char letter)
{
	return strchr(modifiers, letter);
}

bool modifiers_apply(struct event *event, const char *modifiers, GError **error)
{
	const char *unknown = modifiers + strspn(modifiers, MODIFIERS);
	struct perf_event_attr *attr = &event->attr;
	unsigned int precision = 0;

	if (*unknown)
		return fail(error, EINVAL, "'%s' is not made of the modifiers %s", unknown,
			    MODIFIERS);
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	if (precision > 3)
		return fail(error, EINVAL, "the most precise is ppp");
	attr->precise_ip = precision;
	event->most_precise = has(modifiers, 'P');

	event->levels_given = strpbrk(modifiers, "ukh");
	attr->exclude_user = event->levels_given && !has(modifiers, 'u');
	attr->exclude_kernel = event->levels_given && !has(modifiers, 'k');
	attr->exclude_hv = event->levels_given && !has(modifiers, 'h');
	attr->exclude_idle = has(modifiers, 'I');
	attr->exclude_host = has(modifiers, 'G') && !has(modifiers, 'H');
	/* Precise samples are written to an address that means nothing in a guest. */
	attr->exclude_guest = strpbrk(modifiers, "HpP") && !has(modifiers, 'G');
	event->host_implied = attr->exclude_guest && !has(modifiers, 'H');

	attr->pinned = has(modifiers, 'D');
	attr->exclusive = has(modifiers, 'e');
	event->sample_read = has(modifiers, 'S');
	event->weak_group = has(modifiers, 'W');
	event_name_modifiers(event, modifiers);
	return true;
}
