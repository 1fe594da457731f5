#include "cli/history/question.h"

#include "cli/context.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "client/history/wording.h"
#include "core/base/path.h"
#include "core/base/units.h"

#include <inttypes.h>

enum { OMISSIONS_SHOWN = 20 };

int question_step(struct invocation *call, size_t index, uint64_t *step, struct error *error)
{
    const char *typed = invocation_operand(call, index);
    int64_t number = 0;
    if (typed && units_parse_count(typed, 1, INT64_MAX, &number, NULL) < 0)
        return invocation_misuse(
            call, error, "'%s' is not a step's number from 'easel log'; put -- before paths",
            typed);
    *step = typed ? (uint64_t)number : *step;
    return 0;
}

static int read_path(struct task *task, const struct sandbox *sandbox, const char *typed,
                     struct strings *paths, struct error *error)
{
    const char *root = sandbox_settings(sandbox)->root;
    char *mount = *typed == '/' && !path_below(root, typed) ? mounts_locate(task, sandbox) : NULL;
    char *path = NULL;
    const int result =
        path_from_user(mount && path_below(mount, typed) ? mount : root, typed, &path, error);
    if (result == 0)
        strings_adopt(paths, path);
    free(mount);
    return result;
}

int question_prepare(struct task *task, struct invocation *call, char *const *typed,
                     struct inquiry *inquiry, struct error *error)
{
    inquiry->reason = call->title;
    int result = context_sandbox_for(task, call, CONTEXT_USING, invocation_operand(call, 0),
                                     &inquiry->sandbox, error);
    for (; result == 0 && typed && *typed; typed++)
        result = read_path(task, inquiry->sandbox, *typed, &inquiry->request.paths, error);
    if (result < 0)
        return result;
    mounts_name_outdated(task);
    mounts_await_sent(task, inquiry->sandbox);
    return 0;
}

void question_remark(const struct reply *reply)
{
    if (reply->step_count > 0 && reply->steps->about.terminals.count > 1) {
        char *author = wording_author(&reply->steps->about);
        output_notice("step %" PRIu64 " is shared: the %s were working at once",
                      reply->steps->about.id, author);
        free(author);
    }
    if (reply_omissions(reply)->count > 0) {
        char *omissions = wording_omissions(reply_omissions(reply), OMISSIONS_SHOWN);
        output_notice("touched too, and left out: %s", omissions);
        free(omissions);
    }
}
