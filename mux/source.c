#include "mux/source.h"

#include "client/link/link.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "mux/state.h"

static void note_change(void *context)
{
    struct source *source = context;
    mux_redraw(source->mux);
}

/* While something waits here, the state follows what other processes do to the sandbox. */
static void follow_state(struct task *task, void *argument)
{
    struct source *source = argument;
    while (gate_await_news(task, source->sandbox, CLOCK_NEVER) == 0)
        mux_redraw(source->mux);
}

struct source *source_find(const struct mux *mux, const struct sandbox *sandbox)
{
    LIST_EACH (source, &mux->sources, struct source, link) {
        if (source->sandbox == sandbox)
            return source;
    }
    return NULL;
}

struct source *source_of(struct mux *mux, struct sandbox *sandbox)
{
    struct source *source = source_find(mux, sandbox);
    if (source)
        return source;
    source = MEM_NEW(struct source);
    *source = (struct source){.mux = mux, .sandbox = sandbox};
    source->roster = roster_open(sandbox, true, note_change, source);
    list_append(&mux->sources, &source->link);
    task_group_spawn(mux->jobs, follow_state, source);
    return source;
}

void source_follow_known(struct task *task, void *argument)
{
    enum { RECENT_MS = 5000 };
    struct mux *mux = argument;
    directory_refresh(mux->client, RECENT_MS);
    do {
        struct sandbox **all = directory_all(mux->client);
        for (size_t i = 0; all[i]; i++) {
            if (!source_find(mux, all[i]) && roster_is_known(all[i]))
                source_of(mux, all[i]);
        }
        free(all);
        mux_redraw(mux);
    } while (condition_wait(task, client_changed(mux->client), CLOCK_NEVER) == 0);
}

void source_close_all(struct task *task, struct mux *mux)
{
    LIST_EACH (source, &mux->sources, struct source, link) {
        list_remove(&mux->sources, &source->link);
        roster_close(task, source->roster);
        free(source);
    }
}

bool source_is_offline(const struct source *source)
{
    return link_state(link_of(source->sandbox)) == LINK_OFFLINE;
}
