/*
 * Copying to and from a sandbox's home. Files travel only under the root, so they pass through a
 * folder there, which git and the history ignore.
 */
#include "client/copy/copy.h"
#include "client/run/script.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/history/timeline.h"

#define OPEN_STAGE "set -e; mkdir -m 700 \"$1\" \"$1/load\"; echo '*' >\"$1/.gitignore\"\n"

static const char take_from_home[] = OPEN_STAGE
    "[ -e \"${HOME:?}/$2\" ] || { echo \"there is no file ~/$2\"; exit 1; }\n"
    "[ ! -d \"$HOME/$2\" ] || [ \"$3\" ] || { echo \"~/$2 is a directory: add -r\"; exit 1; }\n"
    "cp -RHp \"$HOME/$2\" \"$1/load/$4\"\n";

/* A file takes its name in one step. A directory is merged into one that exists. */
static const char put_into_home[] =
    "set -e\n"
    "merge() {\n"
    "  for each in \"$1\"/* \"$1\"/.[!.]* \"$1\"/..?*; do\n"
    "    if [ -e \"$each\" ] || [ -h \"$each\" ]; then (place \"$each\" \"$2/${each##*/}\"); fi\n"
    "  done\n"
    "}\n"
    "place() {\n"
    "  if [ ! -d \"$2\" ] || { [ -h \"$1\" ] && [ -h \"$2\" ] && rm \"$2\"; }; then mv -f \"$1\" "
    "\"$2\"\n"
    "  elif [ -d \"$1\" ] && [ ! -h \"$1\" ]; then merge \"$1\" \"$2\"\n"
    "  else echo \"$2 is a directory\"; exit 1; fi\n"
    "}\n"
    "to=${HOME:?}/$2\n"
    "if [ \"$3\" ] || [ -d \"$to\" ]; then mkdir -p \"$to\"; merge \"$1/load\" \"$to\"\n"
    "else mkdir -p \"${to%/*}\"; for each in \"$1\"/load/* \"$1\"/load/.[!.]* \"$1\"/load/..?*; "
    "do\n"
    "  if [ -e \"$each\" ]; then place \"$each\" \"$to\"; fi\n"
    "done; fi\n";

static char *new_stage(void)
{
    char mark[17];
    random_hex(mark, sizeof mark);
    return mem_format(TIMELINE_UNRECORDED_PREFIX "%s", mark);
}

/* Frees `stage`, and passes `result` on. */
static int close_stage(struct task *task, struct sandbox *sandbox, char *stage, int result)
{
    task_shield(task);
    script_run(task, sandbox, "chmod -R u+rwx \"$1\"; rm -rf \"$1\"", (const char *[]){stage, NULL},
               NULL);
    task_unshield(task);
    free(stage);
    return result;
}

static int run(struct task *task, struct sandbox *sandbox, const char *script,
               const char *const *arguments, struct error *error)
{
    const int result = script_run(task, sandbox, script, arguments, error);
    return result == -EIO ? error_prefix(error, result, "%s", sandbox_title(sandbox)) : result;
}

int copy_to_home(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                 struct error *error)
{
    char *stage = new_stage();
    char *load = path_join(stage, "load");
    struct copy_request staged = *request;
    staged.remote = load;
    staged.into_directory = true;
    const char *const arguments[] = {stage, request->remote,
                                     request->into_directory || request->is_contents ? "into" : "",
                                     NULL};
    int result = run(task, sandbox, OPEN_STAGE, arguments, error);
    if (result == 0)
        result = copy_to_sandbox(task, sandbox, &staged, error);
    if (result == 0)
        result = run(task, sandbox, put_into_home, arguments, error);
    free(load);
    return close_stage(task, sandbox, stage, result);
}

int copy_from_home(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                   struct error *error)
{
    char *stage = new_stage();
    const char *name = *request->remote ? path_name(request->remote) : "home";
    char *load = mem_format("%s/load/%s", stage, name);
    struct copy_request staged = *request;
    staged.remote = load;
    const char *const arguments[] = {stage, request->remote, request->is_recursive ? "-r" : "",
                                     name, NULL};
    int result = run(task, sandbox, take_from_home, arguments, error);
    if (result == 0)
        result = copy_from_sandbox(task, sandbox, &staged, error);
    free(load);
    return close_stage(task, sandbox, stage, result);
}
