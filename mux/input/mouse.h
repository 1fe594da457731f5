/* The mouse: the multiplexer's own uses, unless the program under it has asked for it. */
#pragma once

#include "mux/modes/mode.h"
#include "mux/tty/line.h"

enum mouse_drag { DRAG_NONE, DRAG_BORDER, DRAG_PRESSED, DRAG_SELECTING, DRAG_PROGRAM };

struct mouse {
    struct ui *ui;
    const struct line *bar; /* as it was drawn */
    enum mouse_drag drag;
    struct pane *pane; /* where the drag began */
    int x;             /* of the press, or of the border being dragged */
    int y;
    int clicks; /* in quick succession there */
    int64_t pressed_at;
};

void mouse_take(struct mouse *mouse, const struct vt_mouse *event);
void mouse_forget_pane(struct mouse *mouse, const struct pane *pane);
/* Asks the user's terminal for as many reports as are needed now. */
void mouse_tend(struct ui *ui);
