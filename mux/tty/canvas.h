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
    int typed_row; /* one more than the row that last showed a prediction; or 0 */
    bool reversed; /* in reverse video */
    const struct vt_palette *palette; /* may be NULL */
    uint64_t palette_changes;
    struct vt_style ground; /* its colours stand in for the default ones */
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
/* `palette` must outlast the canvas. Its default colours come before those of `ground`. */
void canvas_set_colors(struct canvas *canvas, const struct vt_palette *palette,
                       struct vt_style ground);

/* Paints a terminal's screen, clipped or padded, from its row `top` on. `typed`, unless it is NULL,
 * stands in for the cursor's row. */
void canvas_paint_screen(struct canvas *canvas, struct tty *tty, const struct vt_screen *screen,
                         int top, const struct vt_row *typed);
void canvas_paint_row(struct canvas *canvas, struct tty *tty, int y, struct canvas_row row);
/* A whole row of any text, as a notice. */
void canvas_paint_notice(struct canvas *canvas, struct tty *tty, int y, const char *text,
                         size_t size);
