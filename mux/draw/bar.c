#include "mux/draw/bar.h"

#include "mux/draw/labels.h"
#include "mux/layout/attention.h"
#include "mux/layout/layout.h"
#include "mux/layout/window.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_COLUMNS = 32,
    LABEL_COLUMNS = 12,
    LABEL_COLUMNS_LEAST = 5,
    LABELLED_WINDOWS_MAX = 64,
    LABELLED_COLUMNS_LEAST = 4, /* of a window, as in " 1:a" */
    NUMBER_COLUMNS = 6,
    WAITING_COLUMNS_LEAST = 11,
};

/* Where room is short the windows say less. */
enum detail { DETAIL_WORDS, DETAIL_MARKS, DETAIL_LABELS, DETAIL_NUMBERS };

/* The least urgent first. */
enum standing { IDLE, WORKING, EXITED, DONE, FAILED, RUNG, BLOCKED };

static const struct {
    const char *word;
    const char *mark;
    bool waits;
} STANDINGS[] = {
    [IDLE] = {"idle", "", false},       [WORKING] = {"working", "~", false},
    [EXITED] = {"exited", "x", false},  [DONE] = {"done", "+", true},
    [FAILED] = {"error", "E", true},    [RUNG] = {"waiting", "!", true},
    [BLOCKED] = {"blocked", "!", true},
};

static enum standing standing_of_waiter(const struct term_status *status)
{
    if (status->state == TERM_STATE_DONE || status->state == TERM_STATE_ERROR)
        return status->state == TERM_STATE_DONE ? DONE : FAILED;
    return status->source == TERM_SOURCE_BELL ? RUNG : BLOCKED;
}

static enum standing standing_of_pane(const struct pane *pane)
{
    const enum terminal_state state = terminal_state(pane->terminal);
    const struct term_status *status = terminal_status(pane->terminal);
    if (state == TERMINAL_GONE || state == TERMINAL_ENDED || status->activity == TERM_EXITED)
        return EXITED;
    if (status->activity == TERM_WAITING)
        return standing_of_waiter(status);
    return status->activity == TERM_WORKING && state == TERMINAL_LIVE ? WORKING : IDLE;
}

static enum standing standing_of(const struct window *window)
{
    enum standing most = IDLE;
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf))
        most = LARGER(most, standing_of_pane(leaf->pane));
    return most;
}

static void add_window(const struct window *window, const struct window *last, enum detail detail,
                       const char *label, struct line *line)
{
    const bool current = window == window->layout->current;
    const enum standing standing = standing_of(window);
    enum tone tone = current ? TONE_BAR_CURRENT : TONE_BAR;
    tone = STANDINGS[standing].waits ? TONE_BAR_NOTABLE : tone;
    struct buf name = {0};
    if (label) {
        buf_printf(&name, ":%s", label);
    } else if (detail < DETAIL_NUMBERS || current) {
        buf_append_byte(&name, ':');
        window_append_name(window, &name);
    }
    const int most = line->width + NAME_COLUMNS;
    line_add(line, tone, " %d%s", window->number, buf_text(&name));
    line_on_click(line, "select-window -t %d", window->number);
    line_cut(line, most);
    const char *role = window == last ? "-" : "";
    line_add(line, tone, "%s%s%s%s%s", current ? "*" : role, window->zoomed ? "Z" : "",
             detail == DETAIL_WORDS ? " " : "",
             detail == DETAIL_WORDS ? STANDINGS[standing].word : STANDINGS[standing].mark,
             label && window->link.next ? "" : " ");
    line_on_click(line, "select-window -t %d", window->number);
    buf_free(&name);
}

/* Stops once `room` is passed. Returns the column at which the current window ends, else `room`. */
static int list_windows(const struct layout *layout, const struct list_link *first,
                        enum detail detail, char *const *labels, int room, struct line *line)
{
    const struct window *last = window_last(layout);
    int end = room;
    line_free(line);
    if (first && first->previous)
        line_add(line, TONE_BAR, "<");
    for (const struct list_link *link = first; link && line->width <= room; link = link->next) {
        const struct window *window = CONTAINER_OF(link, struct window, link);
        add_window(window, last, detail, labels ? *labels++ : NULL, line);
        end = window == layout->current ? line->width : end;
    }
    return end;
}

static bool try_labels(const struct layout *layout, int width, int room, struct line *line)
{
    struct strings labels = {0};
    labels_list(layout, width, &labels);
    list_windows(layout, layout->windows.first, DETAIL_LABELS, labels.items, room, line);
    strings_free(&labels);
    return line->width <= room;
}

/* The narrowest are tried first, since with many windows none fits. */
static bool fit_labels(const struct layout *layout, int room, struct line *line)
{
    const size_t count = layout->windows.count;
    if (count > LABELLED_WINDOWS_MAX || (int)count * LABELLED_COLUMNS_LEAST > room ||
        !try_labels(layout, LABEL_COLUMNS_LEAST, room, line))
        return false;
    int width = LABEL_COLUMNS;
    while (!try_labels(layout, width, room, line) && width > LABEL_COLUMNS_LEAST)
        width--;
    return true;
}

static void add_numbers(const struct layout *layout, int room, struct line *line)
{
    const struct list_link *first = layout->windows.first;
    if (list_windows(layout, first, DETAIL_NUMBERS, NULL, room, line) >= room && layout->current) {
        first = &layout->current->link;
        /* Those before it get half of the room. */
        for (int left = room / 2; first->previous && left >= NUMBER_COLUMNS; left -= NUMBER_COLUMNS)
            first = first->previous;
        list_windows(layout, first, DETAIL_NUMBERS, NULL, room, line);
    }
    if (line->width > room) {
        line_cut(line, room - 1);
        line_add(line, TONE_BAR, ">");
    }
}

/* What waits would like `wanted` columns of the room. It gives way before the names do. */
static void add_windows(const struct layout *layout, int room, int wanted, struct line *line)
{
    const int share = room - SMALLER(wanted, room / 2);
    for (enum detail detail = DETAIL_WORDS; detail <= DETAIL_MARKS; detail++) {
        list_windows(layout, layout->windows.first, detail, NULL, share, line);
        if (line->width <= share)
            return;
    }
    if (!fit_labels(layout, room - SMALLER(wanted, WAITING_COLUMNS_LEAST), line))
        add_numbers(layout, share, line);
}

/* A name that is too long loses its start, since its end says whose it is. */
static void add_refusal(const struct layout *layout, struct line *line)
{
    const struct source *source = refusals_next(layout);
    if (!source)
        return;
    const struct strings *hosts = &source->refusals.hosts;
    const size_t cut = strlen(hosts->items[0]) - SMALLER(strlen(hosts->items[0]), NAME_COLUMNS);
    line_add(line, TONE_BAR_NOTABLE, " %s: refused %s%s%s ", sandbox_title(source->sandbox),
             cut > 0 ? "..." : "", hosts->items[0] + cut, hosts->count > 1 ? " +" : "");
    line_on_click(line, "allow-host");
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
        line_add(line, TONE_BAR, pane->on_laptop ? " (laptop)" : " (temporary)");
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
        if (*shown.status->message)
            line_add(line, TONE_BAR_NOTABLE, " %s ", shown.status->message);
        return;
    }
    const enum standing standing = standing_of_waiter(shown.status);
    const bool asks = standing >= RUNG;
    if (count > 1) {
        line_add(line, TONE_BAR_NOTABLE, " %zu waiting,", count);
        line_on_click(line, "inbox");
    }
    line_add(line, TONE_BAR_NOTABLE, " %s:%s%s%s%s%s ", sandbox_title(shown.source->sandbox),
             shown.status->name, count > 1 && asks ? "" : " ",
             asks ? (count > 1 ? "" : "waiting") : STANDINGS[standing].word,
             *shown.status->message ? ": " : "", shown.status->message);
    line_on_click(line, "next-waiting");
}

static void add_new_port(const struct layout *layout, struct line *line)
{
    const struct source *source = source_with_new_port(layout);
    if (!source)
        return;
    line_add(line, TONE_BAR_CURRENT, " %s listens on %u ", sandbox_title(source->sandbox),
             source->new_port);
    line_on_click(line, "choose-port");
    display_redraw_at(layout->display, source->new_port_until);
}

static void add_title(const struct layout *layout, int room, struct line *line)
{
    const struct pane *pane = layout_pane(layout);
    const struct buf *title = pane ? &terminal_screen(pane->terminal)->title.text : NULL;
    if (title && title->length > 0 && room > LABEL_COLUMNS) {
        line_add(line, TONE_BAR, " \"%.*s", (int)title->length, (const char *)title->data);
        line_cut(line, room - 2);
        line_add(line, TONE_BAR, "\" ");
    }
}

void bar_add_news(struct layout *layout, struct line *line)
{
    offer_show(layout, line);
    const int room = LARGER(line->width, layout->display->tty.columns / 2);
    add_alerts(layout, line);
    add_new_port(layout, line);
    add_waiting(layout, line);
    line_cut(line, room);
}

/* Room goes first to an offer and to alerts, then to the windows and to what waits, then to the
 * rest. */
void bar_compose(struct layout *layout, struct line *line)
{
    const int columns = layout->display->tty.columns;
    struct line alerts = {0};
    struct line states = {0};
    struct line title = {0};
    add_alerts(layout, &alerts);
    add_refusal(layout, &alerts);
    struct line offer = {0};
    offer_show(layout, &offer);
    if (offer.width == 0)
        add_focused_state(layout, &alerts);
    line_cut(&alerts, SMALLER(columns * 2 / 3, columns - offer.width));
    line_join(&offer, &alerts);
    alerts = offer;
    struct line waiting = {0};
    add_new_port(layout, &waiting);
    add_waiting(layout, &waiting);
    int room = columns - alerts.width;
    add_windows(layout, room, waiting.width, line);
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
