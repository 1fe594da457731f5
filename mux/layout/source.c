#include "mux/layout/source.h"

#include "client/link/link.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "mux/layout/layout.h"

static void note_change(void *context)
{
    struct source *source = context;
    display_redraw(source->layout->display);
}

/* While something waits here, the state follows what other processes do to the sandbox. */
static void follow_state(struct task *task, void *argument)
{
    struct source *source = argument;
    while (gate_await_news(task, source->sandbox, CLOCK_NEVER) == 0)
        display_redraw(source->layout->display);
}

struct source *source_find(const struct layout *layout, const struct sandbox *sandbox)
{
    LIST_EACH (source, &layout->sources, struct source, link) {
        if (source->sandbox == sandbox)
            return source;
    }
    return NULL;
}

struct source *source_of(struct layout *layout, struct sandbox *sandbox)
{
    struct source *source = source_find(layout, sandbox);
    if (source)
        return source;
    source = MEM_NEW(struct source);
    *source = (struct source){.layout = layout, .sandbox = sandbox};
    source->roster = roster_open(sandbox, true, note_change, source);
    list_append(&layout->sources, &source->link);
    task_group_spawn(layout->display->jobs, follow_state, source);
    return source;
}

void source_follow_known(struct task *task, void *argument)
{
    enum { RECENT_MS = 5000 };
    struct layout *layout = argument;
    directory_refresh(layout->client, RECENT_MS);
    do {
        struct sandbox **all = directory_all(layout->client);
        for (size_t i = 0; all[i]; i++) {
            if (!source_find(layout, all[i]) && roster_is_known(all[i]))
                source_of(layout, all[i]);
        }
        free(all);
        display_redraw(layout->display);
    } while (condition_wait(task, client_changed(layout->client), CLOCK_NEVER) == 0);
}

void source_close_all(struct task *task, struct layout *layout)
{
    LIST_EACH (source, &layout->sources, struct source, link) {
        list_remove(&layout->sources, &source->link);
        roster_close(task, source->roster);
        free(source);
    }
}

bool source_is_offline(const struct source *source)
{
    return link_state(link_of(source->sandbox)) == LINK_OFFLINE;
}
