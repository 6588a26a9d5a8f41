/* SPDX-License-Identifier: GPL-2.0 */
/* The table of commands, and their exit statuses. */
#ifndef PERFX_CLI_COMMAND_H
#define PERFX_CLI_COMMAND_H

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_OVER_BUDGET = 3,
	/* Commands that pass a workload's status on use these, as env(1) does. */
	EXIT_PERFX_FAILED = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *name;
	const char *summary;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* Adds a command to the table that main() searches. */
#define PERFX_COMMAND(name, run, summary)                                     \
	static const struct command command_##name = { #name, summary, run }; \
	static const struct command *const command_entry_##name               \
		__attribute__((used, section("perfx_commands"))) = &command_##name

#endif
