/* One row of toned text, put together before it is drawn so that it can be measured and compared.
 */
#pragma once

#include "core/term/status.h"
#include "mux/tty/tty.h"

struct span {
    char *text;
    int width;
    enum tone tone;
    char *command;         /* what a click on it runs; or NULL */
    struct vt_style style; /* with TONE_OWN */
};

/* A zeroed one is empty. */
struct line {
    struct span *spans;
    size_t count;
    size_t capacity;
    int width;
};

void line_free(struct line *line);
void line_add(struct line *line, enum tone tone, const char *format, ...) PRINTF_LIKE(3, 4);
void line_add_styled(struct line *line, struct vt_style style, const char *text);
/* Gives the last span a command. */
void line_on_click(struct line *line, const char *format, ...) PRINTF_LIKE(2, 3);
/* A terminal's status, program and message, in columns. */
void line_add_status(struct line *line, const struct term_status *status);
void line_pad(struct line *line, enum tone tone, int width);
/* Shortens it to `width` columns. */
void line_cut(struct line *line, int width);
/* Moves all of `tail` to the end of `line`. */
void line_join(struct line *line, struct line *tail);

bool line_equals(const struct line *a, const struct line *b);
/* The command of the span at column `x`; or NULL. */
const char *line_command_at(const struct line *line, int x);
/* With curses, in a view. */
void line_draw(const struct line *line, struct chrome *chrome, int y, int columns);
/* Straight into the frame, from column `x` up to `end` at most. */
void line_paint(const struct line *line, struct tty *tty, int x, int y, int end);
