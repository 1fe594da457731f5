#include "client/terminals/previews.h"

const struct terminal *previews_find(const struct previews *previews, uint64_t id)
{
    for (size_t i = 0; i < previews->count; i++) {
        if (terminal_status(previews->terminals[i])->id == id)
            return previews->terminals[i];
    }
    return NULL;
}

static void add(struct previews *previews, const struct term_status *status)
{
    const struct terminal_options options = {
        .opening = TERMINAL_ATTACH,
        .name = status->name,
        .id = status->id,
        .changed = previews->changed,
        .context = previews->context,
    };
    struct terminal *terminal = terminal_open(previews->sandbox, &options);
    terminal_set_visible(terminal, false);
    previews->terminals[previews->count++] = terminal;
}

bool previews_keep(struct task *task, struct previews *previews, const struct term_list *list)
{
    const size_t before = previews->count;
    for (size_t i = previews->count; i-- > 0;) {
        struct terminal *terminal = previews->terminals[i];
        const struct term_status *status = term_list_find(list, terminal_status(terminal)->id);
        if (status && status->activity == TERM_WAITING)
            continue;
        previews->terminals[i] = previews->terminals[--previews->count];
        terminal_close(task, terminal);
    }
    const bool has_dropped = previews->count < before;
    for (size_t i = 0; i < list->count && previews->count < PREVIEWS_MAX; i++) {
        const struct term_status *status = &list->items[i];
        if (status->activity == TERM_WAITING && status->id != 0 &&
            !previews_find(previews, status->id))
            add(previews, status);
    }
    return has_dropped;
}

bool previews_are_settled(const struct previews *previews)
{
    for (size_t i = 0; i < previews->count; i++) {
        if (terminal_state(previews->terminals[i]) == TERMINAL_CONNECTING)
            return false;
    }
    return true;
}
