// SPDX-License-Identifier: GPL-2.0
#include "counters/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMMAND_SIZE_MAX 512

struct control {
	/* Either may be -1. They are our own copies, which a workload does not inherit. */
	int commands, acks;
	/* The part of a command that has come so far. */
	GString *line;
};

/* A FIFO is opened both ways, so that it stays open while its users come and go. */
static int open_fifo(const char *path, GError **error)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode)) {
		fail(error, EINVAL, "--control: %s is not a FIFO; mkfifo makes one", path);
		return -1;
	}
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		fail_errno(error, "--control: cannot open the FIFO %s", path);
	return fd;
}

static int copy_descriptor(const char *text, int wrong_mode, GError **error)
{
	guint64 number;
	int fd = -1;

	if (!g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &number, NULL))
		fail(error, EINVAL, "--control: '%s' is not a descriptor's number", text);
	else if ((fcntl((int)number, F_GETFL) & O_ACCMODE) == wrong_mode)
		fail(error, EBADF, "--control: descriptor %s is not open for %s", text,
		     wrong_mode == O_WRONLY ? "reading" : "writing");
	else if ((fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0)) < 0)
		fail_errno(error, "--control: cannot use descriptor %s", text);
	return fd;
}

struct control *control_open(const char *where, GError **error)
{
	g_autoptr(control_t) control = g_new(struct control, 1);
	bool fifos = g_str_has_prefix(where, "fifo:");
	g_auto(GStrv) names = NULL;

	*control = (struct control){ -1, -1, g_string_new(NULL) };
	if (fifos || g_str_has_prefix(where, "fd:"))
		names = g_strsplit(strchr(where, ':') + 1, ",", 2);
	if (!names || !names[0]) {
		fail(error, EINVAL, "--control: '%s' is not fifo:PATH[,PATH] or fd:N[,N]", where);
		return NULL;
	}
	control->commands =
		fifos ? open_fifo(names[0], error) : copy_descriptor(names[0], O_WRONLY, error);
	if (control->commands < 0)
		return NULL;
	if (names[1] && *names[1]) {
		control->acks = fifos ? open_fifo(names[1], error)
				      : copy_descriptor(names[1], O_RDONLY, error);
		if (control->acks < 0)
			return NULL;
	}
	return g_steal_pointer(&control);
}

void control_close(struct control *control)
{
	if (!control)
		return;
	if (control->commands >= 0)
		close(control->commands);
	if (control->acks >= 0)
		close(control->acks);
	g_string_free(control->line, true);
	g_free(control);
}

int control_fd(const struct control *control)
{
	return control ? control->commands : -1;
}

/* A descriptor that is shared with its owner may be a blocking one, and must stay so. */
static bool is_ready(int fd, short events)
{
	struct pollfd polled = { .fd = fd, .events = events };

	return poll(&polled, 1, 0) > 0;
}

/* As in perf, a command ends at a newline, at a NUL, or where its sender stopped writing. */
static const char *read_command(struct control *control)
{
	GString *line = g_string_truncate(control->line, 0);

	for (size_t taken = 0; taken < COMMAND_SIZE_MAX && is_ready(control->commands, POLLIN);
	     taken++) {
		char byte;
		ssize_t count = read(control->commands, &byte, 1);

		if (count < 0 && errno == EAGAIN)
			break;
		if (count <= 0) {
			close(control->commands);
			control->commands = -1;
		} else if (byte && byte != '\n') {
			g_string_append_c(line, byte);
		} else if (line->len) {
			break;
		}
	}
	return g_strstrip(line->str);
}

static char *event_names(const GPtrArray *events)
{
	GString *names = g_string_new(NULL);

	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (!event->stays_enabled)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
	}
	return g_string_free(names, false);
}

/* An empty @name means every event. A member of a group stands for its whole group. */
static char *pause_events(struct counters *counters, const char *name, bool paused)
{
	const GPtrArray *events = counters->plan.events;
	const char *state = paused ? "disabled" : "enabled";
	g_autoptr(GError) error = NULL;
	g_autofree char *names = event_names(events);
	bool found = false;

	for (guint i = 0; i < events->len && !error; i++) {
		const struct event *event = events->pdata[i];

		if (event->stays_enabled || (*name && !g_str_equal(event->name, name)))
			continue;
		found = true;
		counters_pause(counters, event->leader, paused, &error);
	}
	if (error)
		return g_strdup(error->message);
	if (!*name)
		return g_strdup_printf("events %s", state);
	return found ? g_strdup_printf("event %s %s", name, state)
		     : g_strdup_printf("--control: there is no event '%s', only %s", name, names);
}

enum control_request control_take(struct control *control, struct counters *counters,
				  GPtrArray *notes)
{
	const char *line = control_fd(control) < 0 ? "" : read_command(control);
	g_autofree char *word = g_strndup(line, strcspn(line, " \t"));
	const char *argument = line + strlen(word) + strspn(line + strlen(word), " \t");

	if (!*line)
		return CONTROL_NO_COMMAND;
	if (g_str_equal(word, "enable") || g_str_equal(word, "disable")) {
		g_ptr_array_add(notes, pause_events(counters, argument, *word == 'd'));
		return CONTROL_SWITCHED;
	}
	if (g_str_equal(word, "snapshot"))
		return CONTROL_SNAPSHOT;
	if (g_str_equal(word, "stop"))
		return CONTROL_STOP;
	if (g_str_equal(word, "evlist"))
		g_ptr_array_add(notes, event_names(counters->plan.events));
	else if (!g_str_equal(word, "ping"))
		g_ptr_array_add(
			notes,
			g_strdup_printf(
				"--control: '%s' is not enable, disable, snapshot, stop, evlist or ping",
				word));
	return CONTROL_NOTHING;
}

void control_acknowledge(struct control *control)
{
	/* perf sends the NUL too, and programs count on reading five bytes. */
	static const char ack[] = "ack\n";

	if (is_ready(control->acks, POLLOUT) && write(control->acks, ack, sizeof(ack)) < 0) {
		close(control->acks);
		control->acks = -1;
	}
}
