#include "mux/layout/layout.h"

struct pane *layout_pane(const struct layout *layout)
{
    return layout->current ? layout->current->focused : NULL;
}

void layout_follow_focus(struct layout *layout)
{
    const bool is_away = layout->display->focus == DISPLAY_FOCUS_OUT || layout->covered;
    struct pane *pane = is_away ? NULL : layout_pane(layout);
    if (pane == layout->attending)
        return;
    if (layout->attending)
        pane_send(layout->attending, &(struct vt_input){.kind = VT_INPUT_FOCUS, .focused = false});
    if (pane)
        pane_send(pane, &(struct vt_input){.kind = VT_INPUT_FOCUS, .focused = true});
    layout->attending = pane;
}

void layout_forget_pane(struct layout *layout, struct pane *pane)
{
    if (layout->attending == pane)
        layout->attending = NULL;
    layout->pane_leaves(layout->context, pane);
}

void layout_start_over(struct layout *layout)
{
    tty_measure(&layout->display->tty);
    display_repaint(layout->display);
    window_arrange(layout);
}

bool layout_has_bar(const struct layout *layout)
{
    const struct display *display = layout->display;
    return !display->bare && display->tty.rows > 1 &&
           config_number(&display->config, OPTION_STATUS);
}

static bool has_bar_on_top(const struct layout *layout)
{
    return layout_has_bar(layout) &&
           config_number(&layout->display->config, OPTION_STATUS_POSITION) == STATUS_TOP;
}

int layout_bar_row(const struct layout *layout)
{
    return has_bar_on_top(layout) ? 0 : layout->display->tty.rows - 1;
}

struct rect layout_view_area(const struct layout *layout)
{
    const struct tty *tty = &layout->display->tty;
    return (struct rect){0, has_bar_on_top(layout), tty->columns, tty->rows - 1};
}

int layout_border_status(const struct layout *layout)
{
    const struct display *display = layout->display;
    return display->bare || display->tty.rows < 3
               ? BORDER_STATUS_OFF
               : config_number(&display->config, OPTION_PANE_BORDER_STATUS);
}

struct rect layout_tile_area(const struct layout *layout)
{
    struct rect area = layout_view_area(layout);
    area.y += layout_border_status(layout) == BORDER_STATUS_TOP;
    area.height += !layout_has_bar(layout) - (layout_border_status(layout) != BORDER_STATUS_OFF);
    return area;
}
