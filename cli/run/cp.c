#include "cli/run/cp.h"

#include "cli/context.h"
#include "cli/progress.h"
#include "cli/scratch.h"
#include "client/copy/copy.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/interrupt.h"

#include <string.h>

/* One side of a copy. */
struct side {
    const char *typed;       /* its path, as it was written */
    struct sandbox *sandbox; /* NULL for this machine */
    bool is_in_home;
    char *path; /* checked, under the sandbox's root or home */
};

static void show_progress(void *progress, uint64_t done, uint64_t total)
{
    progress_bytes(progress, done, total);
}

static int copy(struct task *task, const struct side *far, struct copy_request request,
                bool is_upload, struct error *error)
{
    struct progress *progress = progress_start(
        task_loop(task), "copying %s %s", is_upload ? "to" : "from", sandbox_title(far->sandbox));
    request.remote = far->path ? far->path : "";
    request.progressed = show_progress;
    request.context = progress;
    const int result = is_upload ? (far->is_in_home ? copy_to_home : copy_to_sandbox)(
                                       task, far->sandbox, &request, error)
                                 : (far->is_in_home ? copy_from_home : copy_from_sandbox)(
                                       task, far->sandbox, &request, error);
    progress_stop(progress);
    return result;
}

static int fill(struct task *task, const struct side *far, const char *directory,
                const struct strings *exclusions, struct error *error)
{
    const struct copy_request request = {
        .local = directory, .exclusions = exclusions, .is_recursive = true, .is_contents = true};
    return copy(task, far, request, true, error);
}

int cp_fill_root(struct task *task, struct sandbox *sandbox, const char *directory,
                 const struct strings *exclusions, struct error *error)
{
    return fill(task, &(struct side){.sandbox = sandbox}, directory, exclusions, error);
}

int cp_fill_home(struct task *task, struct sandbox *sandbox, const char *directory,
                 const struct strings *exclusions, struct error *error)
{
    return fill(task, &(struct side){.sandbox = sandbox, .is_in_home = true}, directory, exclusions,
                error);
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
static int check_remote(struct side *side, struct error *error)
{
    const char *typed = side->typed;
    side->is_in_home = text_equals(typed, "~") || text_starts_with(typed, "~/");
    typed += side->is_in_home ? 1 + strspn(typed + 1, "/") : 0;
    size_t end = strlen(typed) - (text_ends_with(typed, "/.") || text_equals(typed, "."));
    while (end > 1 && typed[end - 1] == '/')
        end--;
    char *bare = mem_copy(typed, end);
    if (end == 0) {
        side->path = bare;
        return 0;
    }
    const int result = path_from_user(
        side->is_in_home ? "~" : sandbox_settings(side->sandbox)->root, bare, &side->path, error);
    free(bare);
    return result;
}

static int read_side(struct task *task, struct invocation *call, const char *operand,
                     struct side *side, struct error *error)
{
    const char *colon = find_colon(operand);
    side->typed = colon ? colon + 1 : operand;
    if (!colon)
        return 0;
    char *name = mem_copy(operand, (size_t)(colon - operand));
    const int result = context_sandbox_for(task, call, CONTEXT_USING, name, &side->sandbox, error);
    free(name);
    return result < 0 ? result : check_remote(side, error);
}

/* Sandboxes do not reach each other, so it passes through this machine's disk. */
static int copy_across(struct task *task, const struct side *from, const struct side *to,
                       struct copy_request request, struct error *error)
{
    char *scratch = NULL;
    int result = scratch_make(&scratch, error);
    char *stopover =
        result < 0 ? NULL : path_join(scratch, *from->path ? path_name(from->path) : "all");
    request.local = stopover;
    if (result == 0) {
        struct copy_request download = request;
        download.into_directory = false;
        result = copy(task, from, download, false, error);
    }
    if (result == 0)
        result = copy(task, to, request, true, error);
    free(stopover);
    scratch_remove(scratch);
    return result;
}

static int copy_between(struct task *task, const struct side *from, const struct side *to,
                        bool is_recursive, struct error *error)
{
    const struct copy_request request = {
        .local = from->sandbox ? to->typed : from->typed,
        .is_recursive = is_recursive,
        .is_contents = is_nameless(from->typed) || (from->sandbox && !*from->path),
        .into_directory = text_ends_with(to->typed, "/") || text_ends_with(to->typed, "/."),
    };
    if (from->sandbox && to->sandbox)
        return copy_across(task, from, to, request, error);
    return copy(task, to->sandbox ? to : from, request, to->sandbox != NULL, error);
}

static int run_cp(struct task *task, struct invocation *call, struct error *error)
{
    const char *source = invocation_operand(call, 0);
    const char *destination = invocation_operand(call, 1);
    if (!*source || !*destination || !(find_colon(source) || find_colon(destination)))
        return invocation_misuse(call, error,
                                 "one side must be NAME:PATH, and the other that or a local path; "
                                 "write ./a:b for a local name with a colon");
    struct side from = {0};
    struct side to = {0};
    int result = read_side(task, call, source, &from, error);
    if (result == 0)
        result = read_side(task, call, destination, &to, error);
    if (result == 0) {
        struct task_group *interrupt = interrupt_cancels(task);
        result = copy_between(task, &from, &to, invocation_has(call, "recursive"), error);
        task_group_close(task, interrupt);
    }
    free(to.path);
    free(from.path);
    return result;
}

const struct command command_cp = {
    .name = "cp",
    .operands = "SRC DST",
    .summary = "Copy files to, from or between sandboxes",
    .details = "A side is NAME:PATH under the sandbox's root, NAME:~/PATH in its home, or local.\n"
               "If DST is a directory or ends in /, SRC goes into it. DIR/. is what DIR holds.\n"
               "Missing parents are made.",
    .options =
        (const struct command_option[]){
            {"recursive", NULL, "copy directories, with symlinks as links", 'r'},
            {0},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run_cp,
};
