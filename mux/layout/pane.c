#include "mux/layout/pane.h"

#include "core/base/text.h"
#include "mux/layout/layout.h"
#include "mux/layout/source.h"
#include "mux/layout/window.h"

enum { CLOSING_MS = 5000 }; /* typing this recent is what ended a shell */

static void note_change(void *context)
{
    struct pane *pane = context;
    condition_signal(&pane->changed);
    display_redraw(pane->layout->display);
}

int pane_open(struct layout *layout, const struct pane_request *request, struct pane **pane,
              struct error *error)
{
    if (layout->panes.count >= PANE_LIMIT)
        return error_set(error, ENOSPC, "a screen holds %d panes: close one first", PANE_LIMIT);
    struct pane *made = MEM_NEW(struct pane);
    *made = (struct pane){
        .layout = layout,
        .sandbox = request->sandbox,

        .state_since = clock_ms(),
    };
    const struct terminal_options options = {
        .opening = request->opening,
        .name = request->name,
        .id = request->id,
        .wakes = request->wakes,
        .colors = layout->display->colors,
        .command = request->command,
        .history_lines = layout->display->config.history,
        .changed = note_change,
        .context = made,
    };
    made->terminal = terminal_open(request->sandbox, &options);
    terminal_set_visible(made->terminal, false);
    source_of(layout, request->sandbox);
    list_append(&layout->panes, &made->link);
    *pane = made;
    return 0;
}

static bool has_last_words(const struct pane *pane)
{
    enum terminal_state state = terminal_state(pane->terminal);
    if (state == TERMINAL_GONE || state == TERMINAL_ENDED || state == TERMINAL_OFFLINE)
        return false;
    return pane->doomed || !terminal_is_flushed(pane->terminal);
}

static void report_leftovers(const struct pane *pane)
{
    struct buf name = {0};
    pane_append_name(pane, &name);
    enum terminal_state state = terminal_state(pane->terminal);
    if (pane->doomed && state != TERMINAL_GONE && !terminal_is_temporary(pane->terminal))
        messages_show(pane->layout->display, "%s could not be reached, and may still run",
                      buf_text(&name));
    else if (terminal_held(pane->terminal, NULL) > 0)
        messages_show(pane->layout->display, "what was typed for %s may not have reached it",
                      buf_text(&name));
    buf_free(&name);
}

/* What was typed, or the order to end, still has to arrive. */
static void see_off(struct task *task, void *argument)
{
    struct pane *pane = argument;
    while (has_last_words(pane) && condition_wait(task, &pane->changed, CLOCK_NEVER) == 0)
        continue;
    report_leftovers(pane);
    terminal_close(task, pane->terminal);
    canvas_free(&pane->canvas);
    free(pane);
}

void pane_release(struct pane *pane)
{
    layout_forget_pane(pane->layout, pane);
    list_remove(&pane->layout->panes, &pane->link);
    task_group_spawn(pane->layout->display->errands, see_off, pane);
}

void pane_close(struct pane *pane, bool kills)
{
    pane->doomed = kills;
    if (kills)
        terminal_kill(pane->terminal);
    if (pane->window)
        window_remove(pane);
    pane_release(pane);
}

void pane_place(struct pane *pane, struct rect area)
{
    pane->area = area;
    if (area.width > 0)
        terminal_resize(pane->terminal, area.width, area.height);
    terminal_set_visible(pane->terminal, area.width > 0);
}

void pane_send(struct pane *pane, const struct vt_input *input)
{
    bool typed = input->kind != VT_INPUT_MOUSE && input->kind != VT_INPUT_FOCUS;
    struct error error;
    int result = terminal_send(pane->terminal, input, &error);
    if (!typed)
        return;
    pane->restored = false;
    pane->is_mid_line = input->kind == VT_INPUT_KEY && input->key.code != VT_KEY_ENTER;
    if (result == 0)
        pane->typed_at = clock_ms();
    else if (result != -EPIPE) /* the pane itself says that its program is over */
        messages_show(pane->layout->display, "%s", error.text);
    if (terminal_state(pane->terminal) != TERMINAL_LIVE)
        display_redraw(pane->layout->display);
}

/* As in tmux, `exit` closes a pane. Any other program's last screen stays to be read. */
static bool was_left_by_user(const struct pane *pane)
{
    return terminal_status(pane->terminal)->login_shell && pane->typed_at != 0 &&
           clock_ms() - pane->typed_at < CLOSING_MS;
}

static void tell(const struct pane *pane, const char *news, const char *cause)
{
    struct buf name = {0};
    pane_append_name(pane, &name);
    messages_show(pane->layout->display, "%s %s%s", buf_text(&name), news, cause);
    buf_free(&name);
}

static void pass_on_events(struct pane *pane)
{
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    if (screen->bells != pane->bells)
        display_ring(pane->layout->display);
    pane->bells = screen->bells;
    struct shown *shown = &pane->layout->display->shown;
    shown_add_screen(shown, screen, &pane->shown_stamp);
    shown_add(shown, (const char *)screen->title.text.data, screen->title.text.length);
    if (screen->clipboard.count != pane->clipboards) {
        struct buf name = {0};
        pane_append_name(pane, &name);
        clipboard_offer(pane->layout->display, buf_text(&name), &screen->clipboard.text);
        buf_free(&name);
    }
    pane->clipboards = screen->clipboard.count;
    if (pane->layout->display->bare && !pane->introduced && terminal_is_temporary(pane->terminal)) {
        pane->introduced = true;
        tell(pane, "is temporary: ", "a detach or suspend ends it");
    }
}

bool pane_tend(struct pane *pane)
{
    pass_on_events(pane);
    enum terminal_state state = terminal_state(pane->terminal);
    if (state == pane->state)
        return true;
    store_note_change(&pane->layout->store); /* it may have its name and id now */
    pane->state = state;
    pane->state_since = clock_ms();
    pane->restored &= state != TERMINAL_LIVE && state != TERMINAL_EXITED;
    if (state == TERMINAL_GONE && pane->restored) {
        tell(pane, "is gone, so its pane was closed: ", terminal_problem(pane->terminal));
        return false;
    }
    if (state == TERMINAL_GONE && terminal_was_killed(pane->terminal))
        pane_close(pane, false);
    else if (state == TERMINAL_EXITED && was_left_by_user(pane))
        pane_close(pane, true);
    return true;
}

void pane_append_name(const struct pane *pane, struct buf *out)
{
    const char *name = terminal_status(pane->terminal)->name;
    buf_printf(out, "%s%s%s", sandbox_title(pane->sandbox), *name ? ":" : "", name);
}

struct pane *pane_find(const struct layout *layout, const struct sandbox *sandbox, uint64_t id)
{
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (pane->sandbox == sandbox && terminal_status(pane->terminal)->id == id)
            return pane;
    }
    return NULL;
}

struct pane *pane_find_named(const struct layout *layout, const struct sandbox *sandbox,
                             const char *name)
{
    struct pane *found = NULL;
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        bool matches = pane->sandbox == sandbox &&
                       terminal_state(pane->terminal) != TERMINAL_GONE &&
                       (!name || text_equals(terminal_status(pane->terminal)->name, name));
        if (matches && (!found || pane->visit > found->visit))
            found = pane;
    }
    return found;
}

int pane_top(const struct pane *pane)
{
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    return LARGER(screen->cursor_row + 1 - pane->area.height, 0);
}
