#include "cli/screen/attach.h"

#include "cli/context.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/screen/mount_news.h"
#include "cli/term/target.h"

#include <unistd.h>

int attach_run(struct task *task, struct invocation *call, const char *mount_point,
               struct error *error)
{
    struct client *client = NULL;
    struct target target = {0};
    int result = context_client(task, call, &client, error);
    if (result == 0 && invocation_operand(call, 0))
        result = target_find(task, call, false, &target, error);
    struct mount_news news;
    const struct mux_options options = {
        .bare = invocation_has(call, "bare"),
        .session = invocation_value(call, "session"),
        .mounted_at = mounts_locate,
        .takes_log = invocation_has(call, "verbose") && isatty(STDERR_FILENO),
        .mount_point = mount_point,
        .await_saves = mounts_await_sent,
        .before_rewriting = mounts_excuse_all,
        .sandboxes_changed = mount_news_tell,
        .context = &news,
    };
    if (result == 0 && options.bare && options.session)
        result =
            invocation_misuse(call, error, "--bare shows no session: leave one of the two out");
    struct mux *mux = NULL;
    struct strings farewell = {0};
    if (result == 0)
        result = mux_open(client, &options, &mux, error);
    if (result == 0) {
        mount_news_start(task, &news, client, mux, !options.bare);
        result = mux_run(task, mux, target.sandbox, target.name, &farewell, error);
        mount_news_stop(task, &news);
    }
    mux_close(task, mux);
    target_close(task, &target);
    for (size_t i = 0; i < farewell.count; i++)
        output_notice("%s", farewell.items[i]);
    strings_free(&farewell);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    return attach_run(task, call, NULL, error);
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
            {"session", "NAME", "Show that session, which is made if it does not exist", 0},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
