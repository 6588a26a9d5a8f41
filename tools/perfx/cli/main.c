// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

/* The linker's bounds of the section that PERFX_COMMAND() fills. */
extern const struct command *const commands_begin[] __asm__("__start_perfx_commands")
	__attribute__((weak));
extern const struct command *const commands_end[] __asm__("__stop_perfx_commands")
	__attribute__((weak));

static void print_usage(FILE *out)
{
	fputs("usage: perfx COMMAND [OPTION...]\n\n", out);
	for (const struct command *const *entry = commands_begin; entry < commands_end; entry++)
		fprintf(out, "  %-10s %s\n", (*entry)->name, (*entry)->summary);
	fputs("\n'perfx COMMAND --help' lists a command's options.\n", out);
}

int main(int argc, char **argv)
{
	g_autofree char *unknown = NULL;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return EXIT_DONE;
	}
	for (const struct command *const *entry = commands_begin; entry < commands_end; entry++) {
		if (!strcmp(argv[1], (*entry)->name))
			return (*entry)->run(argc - 1, argv + 1);
	}
	unknown = g_strescape(argv[1], NULL);
	fprintf(stderr, "perfx: there is no command '%s'; see 'perfx --help'\n", unknown);
	return EXIT_USAGE;
}
