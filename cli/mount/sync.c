#include "cli/context.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "fs/control/control.h"
#include "fs/store/journal_folders.h"

/* With no mount running, success must not hide changes that an earlier one left. */
static int check_nothing_waits(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    struct provider *provider = NULL;
    for (size_t i = 0; result == 0 && (provider = client_provider(client, i)); i++) {
        bool waiting = false;
        result = journal_folders_sweep(task, provider, false, &waiting, error);
        if (result == 0 && waiting)
            result = error_set(error, EIO,
                               "nothing is mounted, and changes wait in a journal; 'easel mount' "
                               "sends them");
    }
    return result;
}

static void name_new_conflicts(void)
{
    struct conflicts all = {0};
    struct error error = {0};
    if (conflicts_read(&all, &error) < 0)
        output_notice("%s", error.text);
    for (size_t i = 0; i < all.count; i++)
        if (conflicts_take_news(all.items[i].id))
            mounts_name_conflict(&all.items[i]);
    conflicts_free(&all);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const char *typed = invocation_operand(call, 0);
    char *point = NULL, *address = NULL;
    struct strings running = {0};
    control_find_all(&running);
    int result = typed ? mounts_find(typed, &point, &address, error) : 0;
    if (result == 0 && running.count == 0)
        result = check_nothing_waits(task, call, error);
    else if (result == 0)
        result = mounts_sync(task, address, invocation_has(call, "give-up"), error);
    name_new_conflicts();
    strings_free(&running);
    free(point);
    free(address);
    return result;
}

const struct command command_sync = {
    .name = "sync",
    .operands = "[DIR]",
    .summary = "Wait until every closed file is in its sandbox",
    .details = "Without DIR it waits for every mount. Changes that a sandbox refused are tried\n"
               "again. Afterwards the mount also shows all that the sandboxes had changed.\n"
               "Conflicts that no sync has named yet are named on standard error.",
    .options =
        (const struct command_option[]){
            {.name = "give-up",
             .help = "drop what is refused again; saves go to 'easel conflicts'"},
            {0}},
    .most_operands = 1,
    .run = run,
};
