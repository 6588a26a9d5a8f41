// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit.h"

#include "base/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* A process in a container writes its map in its own /tmp, under the PID that it sees. */
static char *path_in_container(uint32_t pid)
{
	g_autofree char *status = sysfs_text("/proc/%u/status", pid);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;
	const char *innermost;

	if (!line)
		return NULL;
	*strchrnul(line + 1, '\n') = '\0';
	innermost = strrchr(line, '\t');
	return innermost ? g_strdup_printf("/proc/%u/root/tmp/perf-%s.map", pid, innermost + 1)
			 : NULL;
}

static bool add_line(struct dso *dso, char *line)
{
	struct named_code code = { .dso = dso };
	char *after_start, *after_size;
	uint64_t size;

	code.start = strtoull(line, &after_start, 16);
	size = strtoull(after_start, &after_size, 16);
	if (!g_ascii_isspace(*after_start) || after_size == after_start ||
	    !g_ascii_isspace(*after_size))
		return false;
	code.name = g_strchug(after_size);
	/* A later line wins: the JIT has used that memory again. */
	named_code_add(&dso->jitted, code, size);
	return true;
}

static bool load_map(struct dso *dso, const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	size_t size, number = 0, first_bad = 0;
	struct stat status;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (!g_file_get_contents(path, &text, &size, &error)) {
		dsos_warn(dso->dsos, "%s", error->message);
		return true;
	}
	if (strlen(text) != size)
		dsos_warn(
			dso->dsos,
			"%s has a NUL byte at offset %zu, and was read up to there; a map is UTF-8 text",
			path, strlen(text));
	for (char *rest = text + (g_str_has_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0); rest;) {
		char *line = g_strstrip(strsep(&rest, "\n"));

		number++;
		for (char *part; (part = strsep(&line, "\r"));) {
			if (*g_strstrip(part) && !add_line(dso, part) && !first_bad)
				first_bad = number;
		}
	}
	if (first_bad)
		dsos_warn(dso->dsos, "%s: skipped what is not 'START SIZE NAME', first on line %zu",
			  path, first_bad);
	return true;
}

void jit_load(struct dso *dso)
{
	const char *symfs = dso->dsos->options.symfs;
	g_autofree char *copied = symfs ? g_build_filename(symfs, dso->name.path, NULL) : NULL;
	g_autofree char *contained = NULL;

	if (load_map(dso, copied))
		return;
	/* A PID means nothing on another machine. */
	if (recorded_on_this_host(dso->dsos->system)) {
		contained = path_in_container(dso->pid);
		if (load_map(dso, contained) || load_map(dso, dso->name.path))
			return;
	}
	dsos_warn(dso->dsos,
		  "no symbols for the generated code of process %u: its %s was not found", dso->pid,
		  dso->name.path);
}
