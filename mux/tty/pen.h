/* Writing styled cells to the user's terminal, as well as it can show them. */
#pragma once

#include "core/vt/row.h"
#include "mux/tty/abilities.h"

/* It starts, and pen_finish leaves the terminal, with the default style and no link. */
struct pen {
    const struct abilities *abilities;
    struct buf *out;
    int x;
    int y;
    struct vt_style style;
    const char *link;
};

struct pen pen_start(const struct abilities *abilities, struct buf *out, int x, int y);
void pen_finish(struct pen *pen);

void pen_set_style(struct pen *pen, struct vt_style style);
/* `address` must last until the next call; NULL ends a link. Only web and mail links are shown. */
void pen_set_link(struct pen *pen, const char *address);
/* One printable cluster. */
void pen_put(struct pen *pen, const char *text, size_t size, int width);
/* Whatever can be shown of any text, up to column `end`. */
void pen_put_text(struct pen *pen, const char *text, size_t size, int end);
void pen_put_spaces(struct pen *pen, int end);
/* Blanks the cells up to `end`, which may be the screen's edge. The position is then unknown. */
void pen_erase(struct pen *pen, int end, bool is_edge);
