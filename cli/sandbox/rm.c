#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "core/base/text.h"
#include "fs/content/cache.h"
#include "fs/control/control.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static int confirm(const struct sandbox *sandbox, struct error *error)
{
    if (!isatty(STDIN_FILENO))
        return error_set(error, EPERM, "deleting %s destroys its files: add --yes to confirm",
                         sandbox_title(sandbox));
    fprintf(stderr, "Delete %s and all its files? [y/N] ", sandbox_title(sandbox));
    char line[16] = "";
    const char *answer = fgets(line, sizeof(line), stdin) ? text_trim(line) : "";
    if (strcasecmp(answer, "y") != 0 && strcasecmp(answer, "yes") != 0)
        return error_set(error, ECANCELED, "%s is kept", sandbox_title(sandbox));
    return 0;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct sandbox *sandbox = NULL;
    int result = context_sandbox(task, call, call->operands.items[0], &sandbox, error);
    if (result == 0)
        result = provider_require(sandbox_provider(sandbox), PROVIDER_DELETE, error);
    if (result == 0 && !invocation_has(call, "yes"))
        result = confirm(sandbox, error);
    if (result < 0)
        return result;
    struct progress *progress =
        progress_start(task_loop(task), "Deleting %s", sandbox_title(sandbox));
    result = lifecycle_delete(task, sandbox, error);
    if (result == 0)
        cache_unpin(provider_name(sandbox_provider(sandbox)), sandbox_id(sandbox));
    control_refresh(task, sandbox_provider(sandbox));
    progress_stop(progress);
    return result;
}

const struct command command_rm = {
    .name = "rm",
    .operands = "NAME",
    .summary = "Delete a sandbox and its files",
    .options =
        (const struct command_option[]){{.name = "yes", .letter = 'y', .help = "do not ask"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
