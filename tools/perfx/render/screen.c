// SPDX-License-Identifier: GPL-2.0
#include "render/screen.h"

#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, without a cursor, and with long lines cut and not wrapped. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define RETURN_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define GO_TO_TOP "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"
#define DEFAULT_HEIGHT 24

struct screen {
	struct termios before;
};

struct screen *screen_open(void)
{
	struct screen screen;
	struct termios keys;

	if (!isatty(STDOUT_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp() ||
	    g_str_equal(g_getenv("TERM") ?: "dumb", "dumb") ||
	    tcgetattr(STDIN_FILENO, &screen.before))
		return NULL;
	keys = screen.before;
	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	/* Being stopped or killed from the keyboard would leave the terminal like this. */
	keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	fputs(TAKE_SCREEN, stdout);
	return g_memdup2(&screen, sizeof(screen));
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	fputs(RETURN_SCREEN, stdout);
	fflush(stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &screen->before);
	g_free(screen);
}

static struct winsize screen_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	size.ws_row = size.ws_row ?: DEFAULT_HEIGHT;
	size.ws_col = size.ws_col ?: USHRT_MAX;
	return size;
}

unsigned int screen_height(void)
{
	return screen_size().ws_row;
}

/* A terminal that does not wrap would show a long line's last character in its last column. */
static void append_cut(GString *out, const char *line, const char *end, unsigned int width)
{
	for (unsigned int column = 0; line < end;) {
		bool is_ink = *line == '\033';
		const char *next = is_ink ? line + strcspn(line, "m") + 1 : g_utf8_next_char(line);

		column += is_ink ? 0 : 1 + g_unichar_iswide(g_utf8_get_char(line));
		if (is_ink || column <= width)
			g_string_append_len(out, line, MIN(next, end) - line);
		line = next;
	}
}

void screen_draw(const char *text)
{
	g_autoptr(GString) out = g_string_new(GO_TO_TOP);
	struct winsize screen = screen_size();
	unsigned int line = 0;

	/* A newline after the last line of the terminal would scroll it. */
	for (; *text && line < screen.ws_row; line++) {
		size_t size = strcspn(text, "\n");

		g_string_append(out, line ? "\n" CLEAR_LINE : CLEAR_LINE);
		append_cut(out, text, text + size, screen.ws_col);
		text += size + (text[size] == '\n');
	}
	if (line < screen.ws_row)
		g_string_append(out, "\n" CLEAR_BELOW);
	fputs(out->str, stdout);
	fflush(stdout);
}

int screen_key(void)
{
	struct pollfd keys = { .fd = STDIN_FILENO, .events = POLLIN };
	unsigned char key;

	if (poll(&keys, 1, 0) <= 0)
		return 0;
	return read(STDIN_FILENO, &key, 1) == 1 ? key : -1;
}
