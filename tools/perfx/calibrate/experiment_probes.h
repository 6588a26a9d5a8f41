/* SPDX-License-Identifier: GPL-2.0 */
/* With the bpf source, an experiment attaches the probes for its kind in place of a listener. */
#ifndef PERFX_CALIBRATE_EXPERIMENT_PROBES_H
#define PERFX_CALIBRATE_EXPERIMENT_PROBES_H

#include "calibrate/experiment.h"
#include "perfdata/overhead.h"

/* Fails if the kernel refuses them. Detach them even so. */
bool experiment_probes_attach(const struct experiment *experiment, GError **error);
void experiment_probes_detach(const struct experiment *experiment);
/* Gives the probes' running totals over all CPUs. With @idle_probes, each run is an operation. */
void experiment_probes_read(const struct experiment *experiment, struct overhead_totals *totals);

#endif
