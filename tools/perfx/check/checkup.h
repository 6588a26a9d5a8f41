/* SPDX-License-Identifier: GPL-2.0 */
/* What works on this machine, for this user. It tries things, and changes nothing. */
#ifndef PERFX_CHECK_CHECKUP_H
#define PERFX_CHECK_CHECKUP_H

#include <glib.h>

enum finding_status {
	FINDING_OK,
	/* perfx works, but with less than it could. */
	FINDING_LIMITED,
	FINDING_UNKNOWN,
	/* Nothing can be measured. */
	FINDING_FAILED,
};

struct finding {
	/* One stable word. */
	const char *topic;
	enum finding_status status;
	char *text;
	/* NULL if there is nothing to mend. */
	char *remedy;
};

/* An array of struct finding, which owns their strings. */
GArray *checkup(void);

#endif
