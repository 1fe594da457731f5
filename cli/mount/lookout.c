#include "cli/mount/lookout.h"

#include "client/link/link.h"
#include "client/sandbox/directory.h"
#include "client/terminals/recall.h"

bool lookout_is_needed(const struct sandbox *sandbox)
{
    struct term_list list = {0};
    if (provider_can(sandbox_provider(sandbox), PROVIDER_SUSPEND))
        recall_load_list(sandbox, &list);
    bool runs = false;
    for (size_t i = 0; i < list.count; i++)
        runs |= list.items[i].activity != TERM_EXITED;
    free(list.items);
    return runs;
}

/* Once asked for, a link reconnects and watches by itself. */
static void open_link(struct task *task, void *sandbox)
{
    link_await(task, link_of(sandbox), &(struct access){.intent = ACCESS_QUIET}, NULL);
}

void lookout_run(struct task *task, struct client *client, const struct sandbox *only)
{
    struct task_group *openings = task_group_new(task_loop(task));
    do {
        struct sandbox **all = directory_all(client);
        for (size_t i = 0; all[i]; i++) {
            if ((!only || all[i] == only) && lookout_is_needed(all[i]) &&
                link_state(link_of(all[i])) == LINK_UNUSED)
                task_group_spawn(openings, open_link, all[i]);
        }
        free(all);
    } while (condition_wait(task, client_changed(client), CLOCK_NEVER) == 0);
    task_group_close(task, openings);
}
