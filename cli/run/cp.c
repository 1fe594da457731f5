#include "cli/run/cp.h"

#include "cli/context.h"
#include "cli/progress.h"
#include "client/copy/copy.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/interrupt.h"

#include <string.h>

static void show_progress(void *progress, uint64_t done, uint64_t total)
{
    progress_bytes(progress, done, total);
}

static int copy(struct task *task, struct sandbox *sandbox, struct copy_request request,
                bool is_upload, struct error *error)
{
    struct progress *progress = progress_start(task_loop(task), "copying %s %s",
                                               is_upload ? "to" : "from", sandbox_title(sandbox));
    request.progressed = show_progress;
    request.context = progress;
    const int result = is_upload ? copy_to_sandbox(task, sandbox, &request, error)
                                 : copy_from_sandbox(task, sandbox, &request, error);
    progress_stop(progress);
    return result;
}

int cp_fill_root(struct task *task, struct sandbox *sandbox, const char *directory,
                 struct error *error)
{
    const struct copy_request request = {
        .local = directory,
        .remote = "",
        .is_recursive = true,
        .is_contents = true,
    };
    return copy(task, sandbox, request, true, error);
}

/* As for scp, a colon after a slash is part of a local name. */
static const char *find_colon(const char *operand)
{
    const size_t at = strcspn(operand, ":/");
    return at > 0 && operand[at] == ':' ? operand + at : NULL;
}

/* Whether the path ends in "." or "..", and so has no name of its own to be copied under. */
static bool is_nameless(const char *typed)
{
    size_t end = strlen(typed);
    while (end > 0 && typed[end - 1] == '/')
        end--;
    char *path = mem_copy(typed, end);
    const char *name = path_name(path);
    const bool has_none = name[0] == '\0' || text_equals(name, ".") || text_equals(name, "..");
    free(path);
    return has_none;
}

/* The path rules know no "/" or "/." at the end; here those say how to copy. */
static int check_remote(const struct sandbox *sandbox, const char *typed, char **path,
                        struct error *error)
{
    size_t end = strlen(typed) - (text_ends_with(typed, "/.") || text_equals(typed, "."));
    while (end > 1 && typed[end - 1] == '/')
        end--;
    char *bare = mem_copy(typed, end);
    if (end == 0) {
        *path = bare;
        return 0;
    }
    const int result = path_from_user(sandbox_settings(sandbox)->root, bare, path, error);
    free(bare);
    return result;
}

static int run_cp(struct task *task, struct invocation *call, struct error *error)
{
    const char *source = invocation_operand(call, 0);
    const char *destination = invocation_operand(call, 1);
    const bool is_upload = find_colon(destination) != NULL;
    const char *far = is_upload ? destination : source;
    const char *near = is_upload ? source : destination;
    const char *colon = find_colon(far);
    if (!colon || find_colon(near) || near[0] == '\0')
        return invocation_misuse(call, error,
                                 "one side must be NAME:PATH and the other a local path; "
                                 "write ./a:b for a local name with a colon");
    char *name = mem_copy(far, (size_t)(colon - far));
    struct sandbox *sandbox = NULL;
    char *remote = NULL;
    int result = context_sandbox(task, call, name, &sandbox, error);
    if (result == 0)
        result = check_remote(sandbox, colon + 1, &remote, error);
    if (result == 0) {
        const struct copy_request request = {
            .local = near,
            .remote = remote,
            .is_recursive = invocation_has(call, "recursive"),
            .is_contents = is_upload ? is_nameless(near) : is_nameless(colon + 1) || !remote[0],
            .into_directory = text_ends_with(destination, "/") || text_ends_with(destination, "/."),
        };
        struct task_group *interrupt = interrupt_cancels(task);
        result = copy(task, sandbox, request, is_upload, error);
        task_group_close(task, interrupt);
    }
    free(remote);
    free(name);
    return result;
}

const struct command command_cp = {
    .name = "cp",
    .operands = "SRC DST",
    .summary = "Copy files to or from a sandbox",
    .details =
        "One side is NAME:PATH, with PATH under the sandbox's root. Missing parents are made.\n"
        "If DST is a directory or ends in /, SRC goes into it. DIR/. is what DIR holds.",
    .options =
        (const struct command_option[]){
            {"recursive", NULL, "copy directories, with symlinks as links", 'r'},
            {0},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run_cp,
};
