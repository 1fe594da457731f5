#include "mux/modes/mode.h"

static void note_change(struct ui *ui, enum mode_place place)
{
    display_redraw(ui->display);
    if (place != MODE_OVER_PANES)
        return;
    ui->layout->covered = mode_at(ui, place, NULL) != NULL;
    window_arrange(ui->layout);
    condition_signal(&ui->display->turned);
}

struct mode *mode_open(struct ui *ui, const struct mode_kind *kind, void *state, struct pane *pane)
{
    mode_close(mode_at(ui, kind->place, pane));
    struct mode *mode = MEM_NEW(struct mode);
    *mode = (struct mode){.kind = kind, .ui = ui, .pane = pane, .state = state};
    list_append(&ui->modes, &mode->link);
    note_change(ui, kind->place);
    return mode;
}

void mode_close(struct mode *mode)
{
    if (!mode)
        return;
    list_remove(&mode->ui->modes, &mode->link);
    mode->kind->release(mode->state);
    note_change(mode->ui, mode->kind->place);
    free(mode);
}

void mode_close_all(struct ui *ui, const struct pane *pane)
{
    LIST_EACH (mode, &ui->modes, struct mode, link) {
        if (!pane || mode->pane == pane)
            mode_close(mode);
    }
}

struct mode *mode_at(const struct ui *ui, enum mode_place place, const struct pane *pane)
{
    LIST_EACH (mode, &ui->modes, struct mode, link) {
        if (mode->kind->place == place && (place != MODE_IN_PANE || mode->pane == pane))
            return mode;
    }
    return NULL;
}

void *mode_state(const struct ui *ui, const struct mode_kind *kind, const struct pane *pane)
{
    const struct mode *mode = mode_at(ui, kind->place, pane);
    return mode && mode->kind == kind ? mode->state : NULL;
}

struct mode *mode_in_front(const struct ui *ui)
{
    struct mode *mode = NULL;
    for (int place = MODE_IN_BAR; !mode && place >= MODE_IN_PANE; place--)
        mode = mode_at(ui, (enum mode_place)place, layout_pane(ui->layout));
    return mode;
}

void mode_tend_all(struct ui *ui)
{
    LIST_EACH (mode, &ui->modes, struct mode, link) {
        if (mode->kind->tend)
            mode->kind->tend(mode);
    }
}
