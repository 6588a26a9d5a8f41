// SPDX-License-Identifier: GPL-2.0
#include "os/file_jobs.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

struct file_jobs {
	char *const *command;
	struct signals *signals;
	GPtrArray *notes;
	/* The files' names. If @running is not 0, that process is at work on the first. */
	GQueue paths;
	pid_t running;
};

struct file_jobs *file_jobs_new(char *const *command, struct signals *signals, GPtrArray *notes)
{
	struct file_jobs *jobs = g_new(struct file_jobs, 1);

	*jobs = (struct file_jobs){ command, signals, notes, G_QUEUE_INIT, 0 };
	return jobs;
}

void file_jobs_free(struct file_jobs *jobs)
{
	if (jobs)
		g_queue_clear_full(&jobs->paths, g_free);
	g_free(jobs);
}

void file_jobs_add(struct file_jobs *jobs, const char *path)
{
	/* A name must not be taken for an option. */
	g_queue_push_tail(&jobs->paths, g_strconcat(*path == '-' ? "./" : "", path, NULL));
}

/* A process group of its own keeps the Ctrl-C that ends a recording away from the job. */
static int spawn(pid_t *pid, char *const *words)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int cause;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	cause = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

/* Drops the first file. @failure, which may be NULL, is freed. */
static void end_job(struct file_jobs *jobs, char *failure)
{
	g_autofree char *path = g_queue_pop_head(&jobs->paths);

	jobs->running = 0;
	if (failure)
		g_ptr_array_add(jobs->notes, g_strdup_printf("'%s' failed on %s: %s",
							     jobs->command[0], path, failure));
	g_free(failure);
}

static void start_job(struct file_jobs *jobs)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) words = NULL;
	int cause;

	g_strv_builder_addv(builder, (const char **)jobs->command);
	g_strv_builder_add(builder, g_queue_peek_head(&jobs->paths));
	words = g_strv_builder_end(builder);
	cause = spawn(&jobs->running, words);
	if (cause)
		end_job(jobs, g_strdup(g_strerror(cause)));
}

static char *describe_failure(int status)
{
	if (WIFSIGNALED(status))
		return g_strdup(g_strsignal(WTERMSIG(status)));
	return status ? g_strdup_printf("exit status %d", WEXITSTATUS(status)) : NULL;
}

uint64_t file_jobs_advance(struct file_jobs *jobs)
{
	struct rusage usage = { 0 };
	int status;

	if (jobs->running && wait4(jobs->running, &status, WNOHANG, &usage) == jobs->running)
		end_job(jobs, describe_failure(status));
	while (!jobs->running && jobs->paths.length)
		start_job(jobs);
	return timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

unsigned int file_jobs_pending(const struct file_jobs *jobs)
{
	return jobs->paths.length;
}

void file_jobs_finish(struct file_jobs *jobs)
{
	for (file_jobs_advance(jobs); jobs->running; file_jobs_advance(jobs)) {
		struct caught_signal caught = signals_next(jobs->signals, -1);
		unsigned int left = jobs->paths.length;

		if (!caught.stop)
			continue;
		kill(-jobs->running, caught.number);
		g_ptr_array_add(
			jobs->notes,
			g_strdup_printf("'%s' was interrupted, with %u file%s left, from %s on",
					jobs->command[0], left, plural(left),
					(const char *)g_queue_peek_head(&jobs->paths)));
		return;
	}
}
