/* Painting a pane's rows, and remembering them so that only changes are written. */
#pragma once

#include "core/vt/damage.h"
#include "mux/rect.h"
#include "mux/tty/tty.h"

/* A zeroed one has painted nothing. */
struct canvas {
    struct rect area;
    uint64_t *hashes; /* of the bytes last written for each row; 0 if unknown */
    struct vt_damage damage;
    bool plain;    /* it last showed the terminal's screen and nothing else */
    bool reversed; /* in reverse video */
};

enum canvas_mark { CANVAS_UNMARKED, CANVAS_MATCH, CANVAS_SELECTED };

struct canvas_row {
    const struct vt_row *cells; /* NULL: blank */
    const uint8_t *marks;       /* NULL, or an enum canvas_mark for each column */
    const char *label;          /* NULL, or any text to show at the right end */
};

void canvas_free(struct canvas *canvas);
/* Something else has drawn there. */
void canvas_forget(struct canvas *canvas);
void canvas_move(struct canvas *canvas, struct rect area);

/* Paints a terminal's screen, clipped or padded, from its row `top` on. */
void canvas_paint_screen(struct canvas *canvas, struct tty *tty, const struct vt_screen *screen,
                         int top);
void canvas_paint_row(struct canvas *canvas, struct tty *tty, int y, struct canvas_row row);
/* A whole row of any text, as a notice. */
void canvas_paint_notice(struct canvas *canvas, struct tty *tty, int y, const char *text,
                         size_t size);
