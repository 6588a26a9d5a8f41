/* SPDX-License-Identifier: GPL-2.0 */
/* 'perfx check' tests what works on this machine, for this user. It changes nothing. */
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
	/* One word that names the test. Scripts rely on it. */
	const char *topic;
	enum finding_status status;
	char *text;
	/* What the user can do about it, or NULL. */
	char *remedy;
};

/* Runs every test. Returns an array of struct finding, which owns their strings. */
GArray *checkup(void);

#endif
