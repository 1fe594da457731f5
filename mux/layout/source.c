#include "mux/layout/source.h"

#include "client/link/listeners.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/terminals/daemon_channel.h"
#include "mux/layout/layout.h"

enum { NEW_PORT_MS = 30000, PORTS_PAUSE_MS = 250 };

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

/* What listens already when the screen opens is no news. */
static void take_ports(struct source *source, struct ports ports)
{
    for (size_t i = ports.count; source->knows_ports && i-- > 0;) {
        if (!ports_find(&source->ports, ports.items[i].number)) {
            source->new_port = ports.items[i].number;
            source->new_port_until = clock_ms() + NEW_PORT_MS;
        }
    }
    free(source->ports.items);
    source->ports = ports;
    source->knows_ports = true;
    display_redraw(source->layout->display);
}

static void follow_ports(struct task *task, void *argument)
{
    struct source *source = argument;
    struct link *link = link_of(source->sandbox);
    int result = 0;
    int64_t opened = 0;
    do {
        while (link_state(link) != LINK_UP) {
            if (link_await_change(task, link, link_state(link), CLOCK_NEVER) < 0)
                return;
        }
        opened = clock_ms();
        struct channel *channel = NULL;
        result = listeners_open(task, source->sandbox, &(struct access){.intent = ACCESS_QUIET},
                                &channel, NULL);
        while (result == 0) {
            struct ports ports = {0};
            result = listeners_next(task, channel, CLOCK_NEVER, &ports, NULL);
            if (result == 0)
                take_ports(source, ports);
            else
                free(ports.items);
            task_sleep(task, PORTS_PAUSE_MS);
        }
        channel_close(channel);
    } while (daemon_channel_may_reopen(task, result, opened));
}

const struct source *source_with_new_port(const struct layout *layout)
{
    const struct source *newest = NULL;
    LIST_EACH (source, &layout->sources, struct source, link) {
        if (source->new_port_until > (newest ? newest->new_port_until : clock_ms()) &&
            ports_find(&source->ports, source->new_port))
            newest = source;
    }
    return newest;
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
    task_group_spawn(layout->display->jobs, follow_ports, source);
    task_group_spawn(layout->display->jobs, refusals_follow, source);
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
        free(source->ports.items);
        refusals_free(&source->refusals);
        free(source);
    }
}

bool source_is_offline(const struct source *source)
{
    return link_state(link_of(source->sandbox)) == LINK_OFFLINE;
}
