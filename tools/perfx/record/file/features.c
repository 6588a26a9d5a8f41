// SPDX-License-Identifier: GPL-2.0
#include "record/file/features.h"

#include "base/clock.h"
#include "base/sysfs.h"
#include "base/version.h"
#include "events/event.h"
#include "perfdata/encode.h"
#include "record/file/tracing_data.h"

#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

static GByteArray *begin(struct features *features, enum feature feature)
{
	g_clear_pointer(&features->body[feature], g_byte_array_unref);
	features->body[feature] = g_byte_array_new();
	return features->body[feature];
}

/* Stops at the first CPU: on a large machine the whole file takes long to produce. */
static void describe_cpu(struct features *features)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[256];

	if (!info)
		return;
	while (fgets(line, sizeof(line), info) && line[0] != '\n') {
		char *colon = strchr(line, ':');

		if (colon && g_str_has_prefix(line, "model name")) {
			put_string(begin(features, FEATURE_CPUDESC), g_strstrip(colon + 1));
			break;
		}
	}
	fclose(info);
}

static void describe_machine(struct features *features)
{
	GByteArray *cpus = begin(features, FEATURE_NRCPUS);
	struct utsname system;
	struct sysinfo memory;

	put_u32(cpus, get_nprocs_conf());
	put_u32(cpus, get_nprocs());
	if (!uname(&system)) {
		put_string(begin(features, FEATURE_HOSTNAME), system.nodename);
		put_string(begin(features, FEATURE_OSRELEASE), system.release);
		put_string(begin(features, FEATURE_ARCH), system.machine);
	}
	if (!sysinfo(&memory))
		put_u64(begin(features, FEATURE_TOTAL_MEM),
			(uint64_t)memory.totalram * memory.mem_unit / 1024);
	describe_cpu(features);
}

static void describe_pmus(struct features *features)
{
	g_autoptr(GPtrArray) names = sysfs_names(PMU_FOLDER);
	g_autoptr(GByteArray) entries = g_byte_array_new();
	uint32_t count = 0;
	GByteArray *body;

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		int64_t type;

		if (!sysfs_number(&type, PMU_FOLDER "/%s/type", name))
			continue;
		put_u32(entries, type);
		put_string(entries, name);
		count++;
	}
	body = begin(features, FEATURE_PMU_MAPPINGS);
	put_u32(body, count);
	put_bytes(body, entries->data, entries->len);
}

static void describe_command(struct features *features, char *const *words)
{
	GByteArray *body = begin(features, FEATURE_CMDLINE);

	put_u32(body, g_strv_length((char **)words));
	for (; *words; words++)
		put_string(body, *words);
}

void features_set_clock(struct features *features, clockid_t clock)
{
	GByteArray *body = begin(features, FEATURE_CLOCK_DATA);
	struct timespec resolution;

	put_u32(body, CLOCK_DATA_VERSION);
	put_u32(body, clock);
	put_u64(body, clock_ns(CLOCK_REALTIME));
	put_u64(body, clock_ns(clock));
	if (!clock_getres(clock, &resolution))
		put_u64(begin(features, FEATURE_CLOCKID), resolution.tv_nsec);
}

bool features_gather(struct features *features, const GPtrArray *events, char *const *command_line,
		     GError **error)
{
	bool tracepoints = false, branches = false;

	describe_machine(features);
	describe_pmus(features);
	put_string(begin(features, FEATURE_VERSION), "perfx " PERFX_VERSION);
	if (command_line)
		describe_command(features, command_line);

	for (guint i = 0; i < events->len; i++) {
		const struct perf_event_attr *attr = &((struct event *)events->pdata[i])->attr;

		tracepoints |= attr->type == PERF_TYPE_TRACEPOINT;
		branches |= attr->branch_sample_type &&
			    !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	}
	if (branches)
		begin(features, FEATURE_BRANCH_STACK);
	return !tracepoints ||
	       tracing_data_put(begin(features, FEATURE_TRACING_DATA), events, error);
}

void features_clear(struct features *features)
{
	for (size_t i = 0; i < G_N_ELEMENTS(features->body); i++)
		g_clear_pointer(&features->body[i], g_byte_array_unref);
}
