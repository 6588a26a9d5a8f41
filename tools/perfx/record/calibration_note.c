// SPDX-License-Identifier: GPL-2.0
#include "record/calibration_note.h"

#include <errno.h>

#include "meter/calibration_store.h"

char *calibration_note(enum overhead_source source)
{
	g_autoptr(GError) error = NULL;
	struct calibration calibration;

	if (calibration_load(source, &calibration, &error) || error->code == ENOENT)
		return NULL;
	return g_strconcat("the calibration cannot be read, and is not used: ", error->message,
			   NULL);
}
