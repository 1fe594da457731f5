#include "cli/sandbox/provision/provision.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/run/cp.h"
#include "cli/sandbox/provision/repository.h"
#include "cli/scratch.h"
#include "client/copy/exclusion.h"
#include "client/run/script.h"
#include "core/base/path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct provisioning {
    const char *copied; /* a directory of the user's, or NULL */
    struct strings exclusions;
    char *scratch;
    char *cloned; /* a directory in `scratch`, or NULL */
    const char *dotfiles;
    char *identity;
    struct strings setup;
};

/* It goes first, so that what the dotfiles say counts. */
static const char add_identity[] = "cd && rest=$(cat .gitconfig 2>/dev/null || :) && printf "
                                   "'%s%s\\n' \"$1\" \"$rest\" >.gitconfig";

/* An empty value turns a default off. */
static const char *value_of(const struct invocation *call, const char *option)
{
    const char *value = invocation_value(call, option);
    return value && *value ? value : NULL;
}

static int check_directory(const char *what, const char *directory, struct error *error)
{
    struct stat status;
    if (directory && (stat(directory, &status) < 0 || !S_ISDIR(status.st_mode)))
        return error_set(error, ENOTDIR, "%s: '%s' is not a directory", what, directory);
    return 0;
}

int provision_check(const struct invocation *call, struct error *error)
{
    const char *source = value_of(call, "clone");
    if (source && invocation_has(call, "copy"))
        return error_set(error, EINVAL, "give --clone or --copy, not both");
    if (!source && value_of(call, "branch"))
        return error_set(error, EINVAL, "--branch goes with --clone");
    if (source && !strchr(source, ':') && access(source, F_OK) < 0)
        return error_set(error, ENOENT, "--clone: '%s' is neither a directory nor an address",
                         source);
    const int result = check_directory("--copy", invocation_value(call, "copy"), error);
    return result < 0 ? result : check_directory("dotfiles", value_of(call, "dotfiles"), error);
}

static int make_clone(struct task *task, struct provisioning *provisioning,
                      const struct clone_request *request, struct error *error)
{
    int result = scratch_make(&provisioning->scratch, error);
    if (result < 0)
        return result;
    provisioning->cloned = path_join(provisioning->scratch, "repository");
    struct progress *progress = progress_start(task_loop(task), "Cloning");
    result = repository_clone(task, request, provisioning->cloned, error);
    progress_stop(progress);
    return result;
}

/* A worktree's .git names a folder of this machine, so it gets a repository of its own. */
static void prepare_copy(struct task *task, struct provisioning *provisioning,
                         struct clone_request *request)
{
    repository_warn_of_copy(task, provisioning->copied, &provisioning->exclusions);
    if (!repository_is_linked(provisioning->copied) ||
        exclusion_covers(&provisioning->exclusions, ".git", true))
        return;
    request->source = provisioning->copied;
    request->is_bare = true;
    struct error error;
    if (make_clone(task, provisioning, request, &error) == 0) {
        strings_add(&provisioning->exclusions, ".git");
        return;
    }
    output_notice("git will not work in the copy of this worktree: %s", error.text);
    free(provisioning->cloned);
    provisioning->cloned = NULL;
}

int provision_prepare(struct task *task, const struct invocation *call,
                      const struct provider_settings *provider, struct provisioning **provisioning,
                      struct error *error)
{
    struct provisioning *made = *provisioning = MEM_NEW(struct provisioning);
    made->copied = invocation_value(call, "copy");
    made->dotfiles = value_of(call, "dotfiles");
    invocation_values(call, "exclude", &made->exclusions);
    invocation_values(call, "setup", &made->setup);
    struct clone_request request = {
        .source = value_of(call, "clone"),
        .branch = value_of(call, "branch"),
        .exclusions = &made->exclusions,
        .has_small_packs = !provider->guest,
    };
    const char *origin = request.source ? request.source : made->copied;
    made->identity =
        repository_identity(task, origin && check_directory("", origin, NULL) == 0 ? origin : "/");
    if (request.source)
        return make_clone(task, made, &request, error);
    if (made->copied)
        prepare_copy(task, made, &request);
    return task_is_cancelled(task) ? error_set(error, ECANCELED, "interrupted") : 0;
}

static int bring_dotfiles(struct task *task, struct sandbox *sandbox, const char *directory,
                          struct error *error)
{
    struct strings exclusions = {0};
    strings_add(&exclusions, "/.git");
    const int result = cp_fill_home(task, sandbox, directory, &exclusions, error);
    strings_free(&exclusions);
    return result < 0 ? error_prefix(error, result, "dotfiles") : 0;
}

static void bring_identity(struct task *task, struct sandbox *sandbox, const char *identity)
{
    struct error error;
    if (script_run(task, sandbox, add_identity, (const char *[]){identity, NULL}, &error) < 0 &&
        !task_is_cancelled(task))
        output_notice("your name and address for git are not set there: %s", error.text);
}

void provision_identity(struct task *task, struct sandbox *sandbox)
{
    char *identity = repository_identity(task, "/");
    if (identity)
        bring_identity(task, sandbox, identity);
    free(identity);
}

static void show_line(void *unused, const char *line)
{
    (void)unused;
    output_notice("setup: %s", line);
}

static int set_up(struct task *task, struct sandbox *sandbox, const char *line, struct error *error)
{
    struct progress *progress = progress_start(task_loop(task), "Setting up");
    const int result = *line ? script_run_aloud(task, sandbox, line, show_line, error) : 0;
    progress_stop(progress);
    return result < 0 ? error_prefix(error, result, "--setup") : 0;
}

int provision_apply(struct task *task, const struct provisioning *provisioning,
                    struct sandbox *sandbox, struct error *error)
{
    int result = 0;
    if (provisioning->copied)
        result =
            cp_fill_root(task, sandbox, provisioning->copied, &provisioning->exclusions, error);
    if (result == 0 && provisioning->cloned)
        result = cp_fill_root(task, sandbox, provisioning->cloned, NULL, error);
    if (result == 0 && provisioning->dotfiles)
        result = bring_dotfiles(task, sandbox, provisioning->dotfiles, error);
    if (result == 0 && provisioning->identity)
        bring_identity(task, sandbox, provisioning->identity);
    for (size_t i = 0; result == 0 && i < provisioning->setup.count; i++)
        result = set_up(task, sandbox, provisioning->setup.items[i], error);
    return result == 0 && task_is_cancelled(task) ? error_set(error, ECANCELED, "interrupted")
                                                  : result;
}

bool provision_has_repository(const struct provisioning *provisioning)
{
    char *path = provisioning->copied ? path_join(provisioning->copied, ".git") : NULL;
    const bool has_one = provisioning->cloned || (path && access(path, F_OK) == 0);
    free(path);
    return has_one;
}

void provision_free(struct provisioning *provisioning)
{
    if (!provisioning)
        return;
    scratch_remove(provisioning->scratch);
    free(provisioning->cloned);
    free(provisioning->identity);
    strings_free(&provisioning->exclusions);
    strings_free(&provisioning->setup);
    free(provisioning);
}
