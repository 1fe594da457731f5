#include "cli/screen/attach.h"

#include "cli/context.h"
#include "cli/output.h"
#include "cli/screen/mount_news.h"
#include "core/term/status.h"

#include <string.h>
#include <unistd.h>

static int find_target(struct task *task, struct invocation *call, const char *target,
                       struct sandbox **sandbox, const char **terminal, struct error *error)
{
    const char *colon = strchrnul(target, ':');
    if (colon == target)
        return invocation_misuse(call, error, "'%s' names no sandbox: write NAME or NAME:TERM",
                                 target);
    if (*colon && !term_name_is_valid(colon + 1))
        return invocation_misuse(call, error, "'%s': " TERM_NAME_RULE, colon + 1);
    *terminal = *colon ? colon + 1 : NULL;
    char *name = mem_copy(target, (size_t)(colon - target));
    int result = context_sandbox(task, call, name, sandbox, error);
    free(name);
    return result;
}

int attach_run(struct task *task, struct invocation *call, const char *target, struct error *error)
{
    struct client *client = NULL;
    struct sandbox *sandbox = NULL;
    const char *terminal = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0 && target)
        result = find_target(task, call, target, &sandbox, &terminal, error);
    if (result < 0)
        return result;
    struct mount_news news;
    const struct mux_options options = {
        .bare = invocation_has(call, "bare"),
        .takes_log = invocation_has(call, "verbose") && isatty(STDERR_FILENO),
        .sandboxes_changed = mount_news_tell,
        .context = &news,
    };
    struct mux *mux = NULL;
    struct strings farewell = {0};
    result = mux_open(client, &options, &mux, error);
    if (result == 0) {
        mount_news_start(task, &news, client, mux, !options.bare);
        result = mux_run(task, mux, sandbox, terminal, &farewell, error);
        mount_news_stop(task, &news);
    }
    mux_close(task, mux);
    for (size_t i = 0; i < farewell.count; i++)
        output_notice("%s", farewell.items[i]);
    strings_free(&farewell);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    return attach_run(task, call, invocation_operand(call, 0), error);
}

const struct command command_attach = {
    .name = "attach",
    .operands = "[NAME[:TERM]]",
    .summary = "Show sandboxes' terminals in one screen, on tmux's keys",
    .details = "The last layout comes back. Without one, and without NAME, it opens the only\n"
               "sandbox or else the picker. A TERM that does not exist is started as a shell.\n"
               "C-b ? lists the keys and C-b d detaches; inside tmux the prefix is C-a.",
    .options =
        (const struct command_option[]){
            {"bare", NULL, "One terminal and no bar, for an editor's terminal tab", 0},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
