#include "mux/input/mouse.h"

#include "mux/actions/actions.h"
#include "mux/copy/copy.h"
#include "mux/dialog/menu.h"
#include "mux/draw/view.h"
#include "mux/state.h"
#include "mux/window.h"

enum { WHEEL_LINES = 3, MULTIPLE_CLICK_MS = 400 };

static uint32_t modes_of(const struct pane *pane)
{
    bool listens = pane && !pane->copy && terminal_state(pane->terminal) == TERMINAL_LIVE;
    return listens ? terminal_screen(pane->terminal)->modes.flags : 0;
}

void mouse_tend(struct mux *mux)
{
    const uint32_t modes = mux->menu ? 0 : modes_of(mux_pane(mux));
    enum tty_mouse wanted =
        mux->config.mouse || modes & VT_MODE_MOUSE ? TTY_MOUSE_DRAGS : TTY_MOUSE_OFF;
    tty_set_mouse(&mux->tty, modes & VT_MODE_MOUSE_MOTION ? TTY_MOUSE_MOTION : wanted);
}

void mouse_forget_pane(struct mux *mux, const struct pane *pane)
{
    if (mux->mouse.pane == pane)
        mux->mouse = (struct mouse){0};
}

static struct pane *pane_under(const struct mux *mux, const struct vt_mouse *event)
{
    LIST_EACH (pane, &mux->panes, struct pane, link) {
        if (rect_holds(pane->area, event->column, event->row))
            return pane;
    }
    return NULL;
}

static void pass_on(struct pane *pane, const struct vt_mouse *event)
{
    struct vt_input input = {.kind = VT_INPUT_MOUSE, .mouse = *event};
    input.mouse.column = rect_clamp(event->column - pane->area.x, 0, pane->area.width - 1);
    input.mouse.row =
        rect_clamp(event->row - pane->area.y, 0, pane->area.height - 1) + view_top(pane);
    pane_send(pane, &input);
}

/* A full-screen program has no history, and gets arrow keys as from most terminals. */
static void turn_wheel(struct pane *pane, bool up)
{
    if (modes_of(pane) & VT_MODE_ALTERNATE_SCREEN) {
        const struct vt_input arrow = {.kind = VT_INPUT_KEY,
                                       .key.code = up ? VT_KEY_UP : VT_KEY_DOWN};
        for (int i = 0; i < WHEEL_LINES; i++)
            pane_send(pane, &arrow);
    } else if (up || pane->copy) {
        copy_enter(pane, true);
        copy_scroll(pane, up ? -WHEEL_LINES : WHEEL_LINES);
    }
}

static void select_from(struct pane *pane, int x, int y, enum copy_unit unit)
{
    copy_enter(pane, true);
    copy_point_at(pane, x - pane->area.x, y - pane->area.y);
    copy_select(pane, unit);
    pane->mux->mouse.drag = DRAG_SELECTING;
}

static void press_in_pane(struct pane *pane, const struct vt_mouse *event)
{
    struct mux *mux = pane->mux;
    struct mouse *mouse = &mux->mouse;
    const bool is_wheel = event->button >= VT_WHEEL_UP;
    if (!mux->config.mouse && pane != mux_pane(mux))
        return;
    if (!is_wheel && pane != mux_pane(mux))
        window_focus(pane);
    mouse->pane = pane;
    if (modes_of(pane) & VT_MODE_MOUSE) {
        pass_on(pane, event);
        mouse->drag = is_wheel ? DRAG_NONE : DRAG_PROGRAM;
    } else if (event->button == VT_WHEEL_UP || event->button == VT_WHEEL_DOWN) {
        turn_wheel(pane, event->button == VT_WHEEL_UP);
    } else if (event->button == VT_BUTTON_LEFT && mouse->clicks > 1) {
        select_from(pane, mouse->x, mouse->y, mouse->clicks == 2 ? COPY_WORD : COPY_LINE);
    } else if (event->button == VT_BUTTON_LEFT) {
        mouse->drag = DRAG_PRESSED;
    }
}

static void press_on_bar(struct mux *mux, const struct vt_mouse *event)
{
    const char *command = line_command_at(&mux->frame.bar, event->column);
    if (event->button == VT_WHEEL_UP || event->button == VT_WHEEL_DOWN)
        command = event->button == VT_WHEEL_UP ? "previous-window" : "next-window";
    else if (event->button != VT_BUTTON_LEFT)
        return;
    messages_dismiss(mux);
    if (command)
        actions_run(mux, command);
}

static void press(struct mux *mux, const struct vt_mouse *event)
{
    struct mouse *mouse = &mux->mouse;
    bool again = mouse->x == event->column && mouse->y == event->row &&
                 clock_ms() - mouse->pressed_at < MULTIPLE_CLICK_MS;
    *mouse = (struct mouse){.x = event->column,
                            .y = event->row,
                            .clicks = again ? mouse->clicks + 1 : 1,
                            .pressed_at = event->button == VT_BUTTON_LEFT ? clock_ms() : 0};
    struct pane *pane = pane_under(mux, event);
    if (pane)
        press_in_pane(pane, event);
    else if (mux->config.mouse && event->row >= window_height(mux))
        press_on_bar(mux, event);
    else if (mux->menu)
        menu_take(mux, &(struct vt_input){.kind = VT_INPUT_MOUSE, .mouse = *event});
    else if (mux->config.mouse && event->button == VT_BUTTON_LEFT)
        mouse->drag = DRAG_BORDER;
}

static void drag_border(struct mux *mux, const struct vt_mouse *event)
{
    struct mouse *mouse = &mux->mouse;
    struct tile *tile =
        mux->current ? tile_before_border(mux->current->root, mouse->x, mouse->y) : NULL;
    if (!tile)
        return;
    const bool stacked = tile->parent->stacked;
    tile_move_border(tile, stacked ? event->row - mouse->y : event->column - mouse->x);
    window_arrange(mux);
    if (stacked)
        mouse->y = tile->area.y + tile->area.height;
    else
        mouse->x = tile->area.x + tile->area.width;
}

/* A pane at the screen's top has no row above it, so there its own first row scrolls. */
static void drag_selection(struct pane *pane, const struct vt_mouse *event)
{
    bool at_top = event->row == 0 && pane->mux->mouse.y > 0;
    copy_point_at(pane, event->column - pane->area.x, event->row - pane->area.y - at_top);
}

static void move(struct mux *mux, const struct vt_mouse *event)
{
    struct mouse *mouse = &mux->mouse;
    struct pane *focused = mux_pane(mux);
    if (mouse->drag == DRAG_PRESSED && mouse->pane)
        select_from(mouse->pane, mouse->x, mouse->y, COPY_CHARACTERS);
    if (mouse->drag == DRAG_BORDER)
        drag_border(mux, event);
    else if (mouse->drag == DRAG_SELECTING && mouse->pane && mouse->pane->copy)
        drag_selection(mouse->pane, event);
    else if (modes_of(focused) & VT_MODE_MOUSE_MOTION && pane_under(mux, event) == focused)
        pass_on(focused, event);
}

void mouse_take(struct mux *mux, const struct vt_mouse *event)
{
    struct mouse *mouse = &mux->mouse;
    if (mux->prompt)
        return;
    if (mouse->pane && mouse->pane->area.width == 0)
        mouse_forget_pane(mux, mouse->pane);
    if (event->action == VT_MOUSE_PRESS && event->button >= VT_WHEEL_UP &&
        mouse->drag == DRAG_SELECTING && mouse->pane)
        turn_wheel(mouse->pane, event->button == VT_WHEEL_UP);
    else if (event->action == VT_MOUSE_PRESS)
        press(mux, event);
    else if (mouse->drag == DRAG_PROGRAM && mouse->pane)
        pass_on(mouse->pane, event);
    else if (event->action == VT_MOUSE_MOVE)
        move(mux, event);
    else if (mouse->drag == DRAG_SELECTING && mouse->pane && mouse->pane->copy)
        copy_finish(mouse->pane);
    if (event->action == VT_MOUSE_RELEASE)
        mouse->drag = DRAG_NONE;
}
