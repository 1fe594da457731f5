#include "mux/layout/pane.h"

#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"
#include "mux/layout/pipe.h"
#include "mux/layout/source.h"
#include "mux/layout/window.h"

enum {
    CLOSING_MS = 5000, /* typing this recent is what ended a shell */
    RESIZING_MS = 150, /* a size that follows another this soon may be followed by more */
};

static void note_change(void *context)
{
    struct pane *pane = context;
    condition_signal(&pane->changed);
    display_redraw(pane->layout->display);
}

/* A sandbox names the directory, so it must lie under the root. */
static char *locate(struct task *task, void *context)
{
    struct pane *pane = context;
    struct layout *layout = pane->layout;
    pane->mount = layout->mounted_at(task, pane->sandbox);
    if (!pane->mount) {
        messages_show(layout->display, "%s is not mounted: `easel mount` brings its files here",
                      sandbox_title(pane->sandbox));
        return NULL;
    }
    const char *below =
        pane->start ? path_below(sandbox_settings(pane->sandbox)->root, pane->start) : NULL;
    return path_join(pane->mount,
                     below && path_check(below, strlen(below), NULL) == 0 ? below : "");
}

int pane_open(struct layout *layout, const struct pane_request *request, struct pane **pane,
              struct error *error)
{
    if (layout->panes.count >= PANE_LIMIT)
        return error_set(error, ENOSPC, "a screen holds %d panes: close one first", PANE_LIMIT);
    struct pane *made = MEM_NEW(struct pane);
    *made = (struct pane){
        .layout = layout,
        .key = random_u64(),
        .sandbox = request->sandbox,
        .on_laptop = request->on_laptop,
        .start = mem_string(request->directory),
        .state_since = clock_ms(),
    };
    const char *shell = options_text(&layout->display->config.options, OPTION_DEFAULT_SHELL);
    const struct terminal_options options = {
        .opening = request->opening,
        .name = request->name,
        .id = request->id,
        .wakes = request->wakes,
        .colors = layout->display->colors,
        .command = request->command,
        .directory = request->on_laptop ? request->laptop_directory : request->directory,
        .locate = request->on_laptop ? locate : NULL,
        .shell = *shell ? shell : NULL,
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
    free(pane->start);
    free(pane->mount);
    free(pane->shelved_for);
    free(pane);
}

static struct list *list_of(const struct pane *pane)
{
    return pane->shelved_for ? &pane->layout->shelf : &pane->layout->panes;
}

void pane_shelve(struct pane *pane, const char *session)
{
    layout_forget_pane(pane->layout, pane);
    pane_place(pane, (struct rect){0});
    list_remove(list_of(pane), &pane->link);
    free(pane->shelved_for);
    pane->shelved_for = mem_string(session);
    list_append(list_of(pane), &pane->link);
}

bool pane_is_private(const struct pane *pane)
{
    return terminal_is_temporary(pane->terminal) || terminal_status(pane->terminal)->id == 0;
}

const char *pane_directory(const struct pane *pane)
{
    const char *seen = terminal_status(pane->terminal)->cwd;
    if (*seen || pane->on_laptop)
        return seen;
    return pane->start ? pane->start : sandbox_settings(pane->sandbox)->root;
}

char *pane_sandbox_directory(const struct pane *pane)
{
    if (!pane->on_laptop)
        return mem_string(pane_directory(pane));
    const char *below = pane->mount ? path_below(pane->mount, pane_directory(pane)) : NULL;
    return below ? sandbox_path(pane->sandbox, below) : mem_string(pane->start);
}

void pane_release(struct pane *pane)
{
    pipe_close(pane);
    layout_forget_pane(pane->layout, pane);
    list_remove(list_of(pane), &pane->link);
    task_group_spawn(pane->layout->display->launches, see_off, pane);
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

static void tell_size(struct pane *pane)
{
    if (pane->area.width > 0)
        terminal_resize(pane->terminal, pane->area.width, pane->area.height);
}

void pane_settle_size(struct pane *pane)
{
    if (clock_ms() < pane->resized_at + RESIZING_MS)
        display_redraw_at(pane->layout->display, pane->resized_at + RESIZING_MS);
    else
        tell_size(pane);
}

/* An agent prints its whole conversation again at each size, so of a run it gets the two ends. */
void pane_place(struct pane *pane, struct rect area)
{
    const bool is_new = area.width != pane->area.width || area.height != pane->area.height;
    const bool may_wait = pane->area.width > 0 && terminal_state(pane->terminal) == TERMINAL_LIVE;
    pane->area = area;
    if (is_new && (!may_wait || clock_ms() >= pane->resized_at + RESIZING_MS))
        tell_size(pane);
    if (is_new && may_wait)
        pane->resized_at = clock_ms();
    terminal_set_visible(pane->terminal, area.width > 0);
}

/* Whether typed keys are shown ahead of their echo. */
static bool predicts(const struct pane *pane)
{
    enum { NOTICEABLE_MS = 20 };
    const int setting = config_number(&pane->layout->display->config, OPTION_PREDICT);
    return setting == PREDICT_ON ||
           (setting == PREDICT_AUTO && terminal_round_trip_ms(pane->terminal) > NOTICEABLE_MS);
}

void pane_send(struct pane *pane, const struct vt_input *input)
{
    bool typed = input->kind != VT_INPUT_MOUSE && input->kind != VT_INPUT_FOCUS;
    struct error error;
    if (typed)
        tell_size(pane);
    int result = terminal_send(pane->terminal, input, &error);
    if (!typed)
        return;
    pane->restored = false;
    pane->is_mid_line = input->kind == VT_INPUT_KEY && input->key.code != VT_KEY_ENTER;
    if (result == 0)
        pane->typed_at = clock_ms();
    else if (result != -EPIPE) /* the pane itself says that its program is over */
        messages_show(pane->layout->display, "%s", error.text);
    if (terminal_state(pane->terminal) != TERMINAL_LIVE || predicts(pane))
        display_redraw(pane->layout->display);
}

/* As in tmux, `exit` closes a pane. Any other program's last screen stays to be read. */
static bool was_left_by_user(const struct pane *pane)
{
    const struct term_status *status = terminal_status(pane->terminal);
    if (config_number(&pane->layout->display->config, OPTION_REMAIN_ON_EXIT))
        return false;
    return (status->login_shell || (pane->on_laptop && status->exit_status == 0)) &&
           pane->typed_at != 0 && clock_ms() - pane->typed_at < CLOSING_MS;
}

static void tell(const struct pane *pane, const char *news, const char *cause)
{
    struct buf name = {0};
    pane_append_name(pane, &name);
    messages_show(pane->layout->display, "%s %s%s", buf_text(&name), news, cause);
    buf_free(&name);
}

static void ring(const struct pane *pane)
{
    struct display *display = pane->layout->display;
    const int action = config_number(&display->config, OPTION_BELL_ACTION);
    const int visual = config_number(&display->config, OPTION_VISUAL_BELL);
    if (action == BELL_NONE ||
        action == (pane->window == pane->layout->current ? BELL_OTHER : BELL_CURRENT))
        return;
    if (visual != VISUAL_ON)
        display_ring(display);
    if (visual != VISUAL_OFF)
        messages_show(display, "Bell in window %d", pane->window->number);
}

static void monitor_activity(struct pane *pane)
{
    struct display *display = pane->layout->display;
    struct window *window = pane->window;
    const uint64_t before = pane->stamp;
    pane->stamp = terminal_screen(pane->terminal)->last_stamp;
    if (before == 0 || before == pane->stamp || window == pane->layout->current ||
        window->has_activity || !config_number(&display->config, OPTION_MONITOR_ACTIVITY))
        return;
    window->has_activity = true;
    if (config_number(&display->config, OPTION_VISUAL_ACTIVITY) != VISUAL_OFF)
        messages_show(display, "Activity in window %d", window->number);
}

static void pass_on_events(struct pane *pane)
{
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    if (screen->bells != pane->bells)
        ring(pane);
    pane->bells = screen->bells;
    struct shown *shown = &pane->layout->display->shown;
    if (!pane->on_laptop)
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
    monitor_activity(pane);
    pane_settle_size(pane);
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
    if (pane->on_laptop) /* no name in a sandbox has a slash, so none can pass for this */
        buf_printf(out, "laptop/%s", sandbox_title(pane->sandbox));
    else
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
        bool matches = pane->sandbox == sandbox && !pane->on_laptop &&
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

struct tty_cursor pane_paint(struct pane *pane)
{
    struct display *display = pane->layout->display;
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    const struct rect area = pane->canvas.area;
    const int top = pane_top(pane);
    struct prediction prediction = {.column = screen->cursor_column};
    if (predicts(pane) && terminal_predict(pane->terminal, &prediction))
        display_redraw_at(display, prediction.until);
    canvas_paint_screen(&pane->canvas, &display->tty, screen, top, prediction.row);
    struct tty_cursor cursor = {.x = area.x + prediction.column,
                                .y = area.y + screen->cursor_row - top,
                                .shape = screen->cursor_shape};
    cursor.visible = terminal_state(pane->terminal) == TERMINAL_LIVE &&
                     screen->modes.flags & VT_MODE_CURSOR_VISIBLE &&
                     rect_holds(area, cursor.x, cursor.y);
    return cursor;
}
