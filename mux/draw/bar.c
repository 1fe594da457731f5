#include "mux/draw/bar.h"

#include "mux/layout/attention.h"
#include "mux/layout/layout.h"
#include "mux/layout/window.h"

#include <inttypes.h>

enum { NAME_COLUMNS = 32, SHORT_NAME_COLUMNS = 12, NUMBER_COLUMNS = 6 };

/* Where room is short the windows say less. */
enum detail { DETAIL_WORDS, DETAIL_MARKS, DETAIL_SHORT_NAMES, DETAIL_NUMBERS };

static const struct {
    int urgency;
    const char *mark;
} ACTIVITIES[] = {
    [TERM_IDLE] = {0, ""},
    [TERM_WORKING] = {1, "~"},
    [TERM_EXITED] = {2, "x"},
    [TERM_WAITING] = {3, "!"},
};

static enum term_activity activity_of(const struct window *window)
{
    enum term_activity most = TERM_IDLE;
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf)) {
        enum terminal_state state = terminal_state(leaf->pane->terminal);
        enum term_activity activity = terminal_status(leaf->pane->terminal)->activity;
        if (state == TERMINAL_GONE || state == TERMINAL_ENDED)
            activity = TERM_EXITED;
        else if (activity == TERM_WORKING && state != TERMINAL_LIVE)
            activity = TERM_IDLE;
        most = ACTIVITIES[activity].urgency > ACTIVITIES[most].urgency ? activity : most;
    }
    return most;
}

static void add_window(const struct window *window, const struct window *last, enum detail detail,
                       struct line *line)
{
    bool current = window == window->layout->current;
    enum term_activity activity = activity_of(window);
    enum tone tone = current ? TONE_BAR_CURRENT : TONE_BAR;
    tone = activity == TERM_WAITING ? TONE_BAR_NOTABLE : tone;
    struct buf name = {0};
    if (detail < DETAIL_NUMBERS || current) {
        buf_append_byte(&name, ':');
        if (detail == DETAIL_SHORT_NAMES && !current && !window->name)
            buf_append_text(&name, sandbox_title(window->focused->sandbox));
        else
            window_append_name(window, &name);
    }
    int most =
        line->width + (detail < DETAIL_SHORT_NAMES || current ? NAME_COLUMNS : SHORT_NAME_COLUMNS);
    line_add(line, tone, " %d%s", window->number, buf_text(&name));
    line_on_click(line, "select-window -t %d", window->number);
    line_cut(line, most);
    const char *role = window == last ? "-" : "";
    line_add(line, tone, "%s%s%s%s ", current ? "*" : role, window->zoomed ? "Z" : "",
             detail == DETAIL_WORDS ? " " : "",
             detail == DETAIL_WORDS ? term_activity_name(activity) : ACTIVITIES[activity].mark);
    line_on_click(line, "select-window -t %d", window->number);
    buf_free(&name);
}

/* Stops once `room` is passed. Returns the column at which the current window ends, else `room`. */
static int list_windows(const struct layout *layout, const struct list_link *first,
                        enum detail detail, int room, struct line *line)
{
    const struct window *last = window_last(layout);
    int end = room;
    line_free(line);
    if (first && first->previous)
        line_add(line, TONE_BAR, "<");
    for (const struct list_link *link = first; link && line->width <= room; link = link->next) {
        const struct window *window = CONTAINER_OF(link, struct window, link);
        add_window(window, last, detail, line);
        end = window == layout->current ? line->width : end;
    }
    return end;
}

static void add_windows(const struct layout *layout, int room, struct line *line)
{
    const struct list_link *first = layout->windows.first;
    int end = 0;
    for (enum detail detail = DETAIL_WORDS; detail <= DETAIL_NUMBERS; detail++) {
        end = list_windows(layout, first, detail, room, line);
        if (line->width <= room)
            return;
    }
    if (end >= room) {
        first = &layout->current->link;
        /* Those before it get half of the room. */
        for (int left = room / 2; first->previous && left >= NUMBER_COLUMNS; left -= NUMBER_COLUMNS)
            first = first->previous;
        list_windows(layout, first, DETAIL_NUMBERS, room, line);
    }
    if (line->width > room) {
        line_cut(line, room - 1);
        line_add(line, TONE_BAR, ">");
    }
}

static void add_alerts(const struct layout *layout, struct line *line)
{
    LIST_EACH (source, &layout->sources, struct source, link) {
        if (source_is_offline(source))
            line_add(line, TONE_BAR_BAD, " %s offline ", sandbox_title(source->sandbox));
    }
    if (layout->display->conflicts > 0)
        line_add(line, TONE_BAR_BAD, " %" PRIu64 " conflict%s ", layout->display->conflicts,
                 layout->display->conflicts == 1 ? "" : "s");
    if (layout->display->pending_writes > 0)
        line_add(line, TONE_BAR_NOTABLE, " %" PRIu64 " pending ", layout->display->pending_writes);
}

static void add_state(const struct sandbox *sandbox, struct line *line)
{
    line_add(line, TONE_BAR, " %s %s ", sandbox_title(sandbox),
             sandbox_state_name(sandbox_state(sandbox)));
    line_on_click(line, "choose-sandbox");
}

static void add_focused_state(const struct layout *layout, struct line *line)
{
    const struct pane *pane = layout_pane(layout);
    if (!pane)
        return;
    if (terminal_is_temporary(pane->terminal))
        line_add(line, TONE_BAR, " (temporary)");
    if (!source_is_offline(source_find(layout, pane->sandbox)))
        add_state(pane->sandbox, line);
}

static void add_other_states(const struct layout *layout, int room, struct line *line)
{
    const struct pane *focused = layout_pane(layout);
    LIST_EACH (source, &layout->sources, struct source, link) {
        if ((focused && focused->sandbox == source->sandbox) || source_is_offline(source) ||
            !pane_find_named(layout, source->sandbox, NULL))
            continue;
        int before = line->width;
        add_state(source->sandbox, line);
        line_cut(line, line->width > room ? before : room);
    }
}

/* The first that waits out of sight, if there is one, with what it said. */
static void add_waiting(const struct layout *layout, struct line *line)
{
    const struct pane *focused = layout_pane(layout);
    struct waiter shown = {0};
    size_t count = 0;
    for (struct waiter waiter = {0}; attention_next(layout, &waiter); count++) {
        if (!shown.status ||
            (focused && shown.status->id == terminal_status(focused->terminal)->id))
            shown = waiter;
    }
    if (!shown.status)
        return;
    if (count == 1 && focused && shown.status->id == terminal_status(focused->terminal)->id) {
        if (*shown.status->notification)
            line_add(line, TONE_BAR_NOTABLE, " %s ", shown.status->notification);
        return;
    }
    if (count > 1)
        line_add(line, TONE_BAR_NOTABLE, " %zu waiting,", count);
    line_add(line, TONE_BAR_NOTABLE, " %s:%s%s%s%s ", sandbox_title(shown.source->sandbox),
             shown.status->name, count > 1 ? "" : " waiting",
             *shown.status->notification ? ": " : "", shown.status->notification);
    line_on_click(line, "next-waiting");
}

static void add_title(const struct layout *layout, int room, struct line *line)
{
    const struct pane *pane = layout_pane(layout);
    const struct buf *title = pane ? &terminal_screen(pane->terminal)->title.text : NULL;
    if (title && title->length > 0 && room > SHORT_NAME_COLUMNS) {
        line_add(line, TONE_BAR, " \"%.*s", (int)title->length, (const char *)title->data);
        line_cut(line, room - 2);
        line_add(line, TONE_BAR, "\" ");
    }
}

/* Room goes first to alerts, then to the windows and to what waits, then to the rest. */
void bar_compose(struct layout *layout, struct line *line)
{
    const int columns = layout->display->tty.columns;
    struct line alerts = {0};
    struct line states = {0};
    struct line title = {0};
    add_alerts(layout, &alerts);
    add_focused_state(layout, &alerts);
    line_cut(&alerts, columns * 2 / 3);
    struct line waiting = {0};
    add_waiting(layout, &waiting);
    int room = columns - alerts.width;
    add_windows(layout, room - SMALLER(waiting.width, room / 2), line);
    line_cut(&waiting, room - line->width);
    line_join(&waiting, &alerts);
    alerts = waiting;
    add_other_states(layout, columns - line->width - alerts.width, &states);
    add_title(layout, columns - line->width - alerts.width - states.width, &title);
    line_pad(line, TONE_BAR, columns - alerts.width - states.width - title.width);
    line_join(line, &title);
    line_join(line, &alerts);
    line_join(line, &states);
}
