#include "mux/input/mouse.h"

#include "mux/actions/actions.h"
#include "mux/modes/copy/copy.h"

enum { WHEEL_LINES = 3, MULTIPLE_CLICK_MS = 400 };

static uint32_t modes_of(const struct ui *ui, const struct pane *pane)
{
    bool listens = pane && !mode_at(ui, MODE_IN_PANE, pane) && !mode_at(ui, MODE_ON_PANES, NULL) &&
                   terminal_state(pane->terminal) == TERMINAL_LIVE;
    return listens ? terminal_screen(pane->terminal)->modes.flags : 0;
}

void mouse_tend(struct ui *ui)
{
    const uint32_t modes = ui->layout->covered ? 0 : modes_of(ui, layout_pane(ui->layout));
    enum tty_mouse wanted =
        ui->config->mouse || modes & VT_MODE_MOUSE ? TTY_MOUSE_DRAGS : TTY_MOUSE_OFF;
    tty_set_mouse(ui->tty, modes & VT_MODE_MOUSE_MOTION ? TTY_MOUSE_MOTION : wanted);
}

void mouse_forget_pane(struct mouse *mouse, const struct pane *pane)
{
    if (mouse->pane == pane)
        *mouse = (struct mouse){.ui = mouse->ui, .bar = mouse->bar};
}

static struct pane *pane_under(const struct ui *ui, const struct vt_mouse *event)
{
    LIST_EACH (pane, &ui->layout->panes, struct pane, link) {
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
        rect_clamp(event->row - pane->area.y, 0, pane->area.height - 1) + pane_top(pane);
    pane_send(pane, &input);
}

/* A full-screen program has no history, and gets arrow keys as from most terminals. */
static void turn_wheel(struct mouse *mouse, struct pane *pane, bool up)
{
    struct ui *ui = mouse->ui;
    if (modes_of(ui, pane) & VT_MODE_ALTERNATE_SCREEN) {
        const struct vt_input arrow = {.kind = VT_INPUT_KEY,
                                       .key.code = up ? VT_KEY_UP : VT_KEY_DOWN};
        for (int i = 0; i < WHEEL_LINES; i++)
            pane_send(pane, &arrow);
    } else if (up || copy_of(ui, pane)) {
        copy_scroll(copy_enter(ui, pane, true), up ? -WHEEL_LINES : WHEEL_LINES);
    }
}

static void select_from(struct mouse *mouse, struct pane *pane, int x, int y, enum copy_unit unit)
{
    struct ui *ui = mouse->ui;
    struct copy *copy = copy_enter(ui, pane, true);
    copy_point_at(copy, x - pane->area.x, y - pane->area.y);
    copy_select(copy, unit);
    mouse->drag = DRAG_SELECTING;
}

static void press_in_pane(struct mouse *mouse, struct pane *pane, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    const bool is_wheel = event->button >= VT_WHEEL_UP;
    if (!ui->config->mouse && pane != layout_pane(ui->layout))
        return;
    if (!is_wheel && pane != layout_pane(ui->layout))
        window_focus(pane);
    mouse->pane = pane;
    if (modes_of(ui, pane) & VT_MODE_MOUSE) {
        pass_on(pane, event);
        mouse->drag = is_wheel ? DRAG_NONE : DRAG_PROGRAM;
    } else if (event->button == VT_WHEEL_UP || event->button == VT_WHEEL_DOWN) {
        turn_wheel(mouse, pane, event->button == VT_WHEEL_UP);
    } else if (event->button == VT_BUTTON_LEFT && mouse->clicks > 1) {
        select_from(mouse, pane, mouse->x, mouse->y, mouse->clicks == 2 ? COPY_WORD : COPY_LINE);
    } else if (event->button == VT_BUTTON_LEFT) {
        mouse->drag = DRAG_PRESSED;
    }
}

static void press_on_bar(struct mouse *mouse, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    const char *command = line_command_at(mouse->bar, event->column);
    if (event->button == VT_WHEEL_UP || event->button == VT_WHEEL_DOWN)
        command = event->button == VT_WHEEL_UP ? "previous-window" : "next-window";
    else if (event->button != VT_BUTTON_LEFT)
        return;
    messages_dismiss(ui->display);
    if (command)
        actions_run(ui, command);
}

static void press_in_view(struct mode *view, const struct vt_mouse *event)
{
    display_redraw(view->ui->display);
    struct vt_input input = {.kind = VT_INPUT_MOUSE, .mouse = *event};
    input.mouse.row -= layout_view_area(view->ui->layout).y;
    view->kind->take(view, &input);
}

static void press(struct mouse *mouse, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    bool again = mouse->x == event->column && mouse->y == event->row &&
                 clock_ms() - mouse->pressed_at < MULTIPLE_CLICK_MS;
    *mouse = (struct mouse){.ui = ui,
                            .bar = mouse->bar,
                            .x = event->column,
                            .y = event->row,
                            .clicks = again ? mouse->clicks + 1 : 1,
                            .pressed_at = event->button == VT_BUTTON_LEFT ? clock_ms() : 0};
    struct pane *pane = pane_under(ui, event);
    if (mode_at(ui, MODE_ON_PANES, NULL) && !ui->layout->covered)
        return;
    if (pane)
        press_in_pane(mouse, pane, event);
    else if (ui->config->mouse && layout_has_bar(ui->layout) &&
             event->row == layout_bar_row(ui->layout))
        press_on_bar(mouse, event);
    else if (ui->layout->covered)
        press_in_view(mode_at(ui, MODE_OVER_PANES, NULL), event);
    else if (ui->config->mouse && event->button == VT_BUTTON_LEFT)
        mouse->drag = DRAG_BORDER;
}

static void drag_border(struct mouse *mouse, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    const int top = layout_tile_area(ui->layout).y;
    struct tile *tile = ui->layout->current ? tile_before_border(ui->layout->current->root,
                                                                 mouse->x, mouse->y - top)
                                            : NULL;
    if (!tile)
        return;
    const bool stacked = tile->parent->stacked;
    tile_move_border(tile, stacked ? event->row - mouse->y : event->column - mouse->x);
    window_arrange(ui->layout);
    if (stacked)
        mouse->y = top + tile->area.y + tile->area.height;
    else
        mouse->x = tile->area.x + tile->area.width;
}

/* A pane at the screen's top has no row above it, so there its own first row scrolls. */
static void drag_selection(struct mouse *mouse, struct pane *pane, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    bool at_top = event->row == 0 && mouse->y > 0;
    copy_point_at(copy_of(ui, pane), event->column - pane->area.x,
                  event->row - pane->area.y - at_top);
}

static void move(struct mouse *mouse, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    struct pane *focused = layout_pane(ui->layout);
    if (mouse->drag == DRAG_PRESSED && mouse->pane)
        select_from(mouse, mouse->pane, mouse->x, mouse->y, COPY_CHARACTERS);
    if (mouse->drag == DRAG_BORDER)
        drag_border(mouse, event);
    else if (mouse->drag == DRAG_SELECTING && mouse->pane && copy_of(ui, mouse->pane))
        drag_selection(mouse, mouse->pane, event);
    else if (modes_of(ui, focused) & VT_MODE_MOUSE_MOTION && pane_under(ui, event) == focused)
        pass_on(focused, event);
}

static void end_selection(struct ui *ui, struct pane *pane)
{
    const struct mode *mode = mode_at(ui, MODE_IN_PANE, pane);
    const struct binding *binding =
        bindings_find(&ui->config->bindings, BINDINGS_DRAG_END, mode->kind->key_table(mode));
    if (binding)
        actions_run(ui, binding->command);
    else
        copy_finish(mode->state);
}

void mouse_take(struct mouse *mouse, const struct vt_mouse *event)
{
    struct ui *ui = mouse->ui;
    if (mode_at(ui, MODE_IN_BAR, NULL))
        return;
    if (mouse->pane && mouse->pane->area.width == 0)
        mouse_forget_pane(mouse, mouse->pane);
    if (event->action == VT_MOUSE_PRESS && event->button >= VT_WHEEL_UP &&
        mouse->drag == DRAG_SELECTING && mouse->pane)
        turn_wheel(mouse, mouse->pane, event->button == VT_WHEEL_UP);
    else if (event->action == VT_MOUSE_PRESS)
        press(mouse, event);
    else if (mouse->drag == DRAG_PROGRAM && mouse->pane)
        pass_on(mouse->pane, event);
    else if (event->action == VT_MOUSE_MOVE)
        move(mouse, event);
    else if (mouse->drag == DRAG_SELECTING && mouse->pane && copy_of(ui, mouse->pane))
        end_selection(ui, mouse->pane);
    if (event->action == VT_MOUSE_RELEASE)
        mouse->drag = DRAG_NONE;
}
