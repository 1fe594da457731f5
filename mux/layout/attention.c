#include "mux/layout/attention.h"

#include "mux/display/desktop.h"
#include "mux/layout/layout.h"
#include "mux/layout/window.h"

enum { TYPING_MS = 1000 };

static const struct term_status *next_in_source(const struct layout *layout, struct waiter *waiter)
{
    const struct source *source = waiter->source;
    if (waiter->index < roster_count(source->roster))
        return roster_entry(source->roster, waiter->index++);
    while ((waiter->pane = waiter->pane ? waiter->pane->next : layout->panes.first)) {
        const struct pane *pane = LIST_ITEM(waiter->pane, struct pane, link);
        if (pane->sandbox == source->sandbox && terminal_is_temporary(pane->terminal) &&
            terminal_state(pane->terminal) == TERMINAL_LIVE)
            return terminal_status(pane->terminal);
    }
    return NULL;
}

bool attention_next_terminal(const struct layout *layout, struct waiter *waiter)
{
    if (!waiter->source)
        waiter->source = LIST_ITEM(layout->sources.first, struct source, link);
    while (waiter->source) {
        waiter->status = next_in_source(layout, waiter);
        if (waiter->status)
            return true;
        *waiter =
            (struct waiter){.source = LIST_ITEM(waiter->source->link.next, struct source, link)};
    }
    return false;
}

bool attention_next(const struct layout *layout, struct waiter *waiter)
{
    while (attention_next_terminal(layout, waiter)) {
        if (waiter->status->activity == TERM_WAITING)
            return true;
    }
    return false;
}

static struct pane *pane_of(const struct layout *layout, const struct waiter *waiter)
{
    return pane_find(layout, waiter->source->sandbox, waiter->status->id);
}

/* Nor is what answers a key news, such as the bell after Tab that an older daemon counts. */
static bool is_seen_anyway(const struct layout *layout, const struct waiter *waiter)
{
    const struct pane *pane = pane_of(layout, waiter);
    if (!pane || pane != layout_pane(layout) || layout->covered)
        return false;
    return layout->display->focus == DISPLAY_FOCUS_IN ||
           (pane->is_mid_line && clock_ms() - pane->typed_at < TYPING_MS);
}

static void announce(struct layout *layout, const struct waiter *waiter, uint64_t key)
{
    char *text = is_seen_anyway(layout, waiter)
                     ? NULL
                     : notice_text(waiter->source->sandbox, waiter->status);
    desktop_notify(layout->display, layout->client, key, text);
    if (text)
        waiter->source->announced_at = clock_ms();
    free(text);
}

void attention_tend(struct layout *layout)
{
    for (struct waiter waiter = {0}; attention_next(layout, &waiter);) {
        const uint64_t key = notice_key(waiter.source->sandbox, waiter.status);
        const int64_t allowed_at = waiter.source->announced_at + NOTICE_GAP_MS;
        shown_add(&layout->display->shown, waiter.status->message, strlen(waiter.status->message));
        if (notice_log_has(&layout->announced, key))
            continue;
        if (clock_ms() < allowed_at) {
            display_redraw_at(layout->display, allowed_at);
            continue;
        }
        notice_log_add(&layout->announced, key);
        announce(layout, &waiter, key);
    }
}

int attention_jump(struct layout *layout, struct error *error)
{
    struct waiter chosen = {0};
    bool is_next = true;
    for (struct waiter waiter = {0}; attention_next(layout, &waiter);) {
        chosen = is_next ? waiter : chosen;
        is_next = layout_pane(layout) && pane_of(layout, &waiter) == layout_pane(layout);
    }
    if (!chosen.status)
        return error_set(error, ENOENT, "no terminal is waiting");
    return window_show_terminal(layout, chosen.source->sandbox, chosen.status,
                                &(struct placement){0}, error);
}
