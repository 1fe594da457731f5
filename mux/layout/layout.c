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
