// SPDX-License-Identifier: GPL-2.0
#include "os/signals.h"

#include "base/clock.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define READER_PATIENCE_MS 1000

struct signals {
	int fd;
	/* The signals so far that asked perfx to stop. */
	unsigned int stops;
	sigset_t old_mask;
	sighandler_t old_pipe;
	sighandler_t old_file_size;
	sighandler_t old_child;
};

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

struct signals *signals_open(int extra, GError **error)
{
	struct signals *signals;
	sigset_t caught;
	int fd;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	if (!is_ignored(SIGHUP))
		sigaddset(&caught, SIGHUP);
	if (extra)
		sigaddset(&caught, extra);

	fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0) {
		fail_errno(error, "cannot catch signals");
		return NULL;
	}
	signals = g_new0(struct signals, 1);
	signals->fd = fd;
	sigprocmask(SIG_BLOCK, &caught, &signals->old_mask);
	signals->old_pipe = signal(SIGPIPE, SIG_IGN);
	signals->old_file_size = signal(SIGXFSZ, SIG_IGN);
	/* With SIGCHLD ignored, the kernel would reap the workload and its status. */
	signals->old_child = signal(SIGCHLD, SIG_DFL);
	return signals;
}

int signals_fd(const struct signals *signals)
{
	return signals->fd;
}

struct caught_signal signals_next(struct signals *signals, int64_t timeout_ns)
{
	struct pollfd readable = { .fd = signals->fd, .events = POLLIN };
	struct timespec timeout = ns_timespec(timeout_ns);
	struct signalfd_siginfo info;
	struct caught_signal caught = { 0 };

	if (timeout_ns)
		ppoll(&readable, 1, timeout_ns < 0 ? NULL : &timeout, NULL);
	if (read(signals->fd, &info, sizeof(info)) != sizeof(info))
		return caught;

	caught.number = (int)info.ssi_signo;
	caught.stop =
		caught.number == SIGINT || caught.number == SIGTERM || caught.number == SIGHUP;
	caught.from_terminal = caught.number == SIGINT && info.ssi_code == SI_KERNEL;
	signals->stops += caught.stop;
	return caught;
}

bool signals_wait_writable(struct signals *signals, int fd, signal_handler *handle, void *context)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLOUT },
				{ .fd = signals->fd, .events = POLLIN } };

	while (poll(fds, G_N_ELEMENTS(fds), signals->stops > 1 ? READER_PATIENCE_MS : -1)) {
		if (fds[0].revents)
			return true;
		handle(context, signals_next(signals, 0));
	}
	return false;
}

static void restore(const struct signals *signals)
{
	signal(SIGPIPE, signals->old_pipe);
	signal(SIGXFSZ, signals->old_file_size);
	signal(SIGCHLD, signals->old_child);
	sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

void signals_reset_in_child(const struct signals *signals)
{
	/* A shell starts background jobs with SIGINT ignored; a forwarded one must still act. */
	signal(SIGINT, SIG_DFL);
	restore(signals);
}

void signals_close(struct signals *signals)
{
	if (!signals)
		return;
	while (signals_next(signals, 0).number)
		continue;
	restore(signals);
	close(signals->fd);
	g_free(signals);
}
