/* SPDX-License-Identifier: GPL-2.0 */
/* The whole terminal, for a command that redraws it. What was on it comes back at the end. */
#ifndef PERFX_RENDER_SCREEN_H
#define PERFX_RENDER_SCREEN_H

#include <stdbool.h>

struct screen;

/* Returns NULL unless standard input and output are a terminal that can be redrawn, and ours. */
struct screen *screen_open(void);
void screen_close(struct screen *screen);

unsigned int screen_height(void);
/* Replaces what is shown with as much of @text as fits. */
void screen_draw(const char *text);
/* Returns the next key, 0 if none has been pressed, or -1 if the terminal has gone. */
int screen_key(void);

#endif
