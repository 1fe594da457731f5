#include "cli/run/interactive.h"

#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "mux/mux.h"

#include <stdio.h>

/* Takes DIRECTORY [NAME=VALUE]... -- COMMAND... */
static const char starter[] = "cd \"$1\" || exit 125; shift; "
                              "while [ \"$1\" != -- ]; do export \"$1\"; shift; done; shift; "
                              "exec \"$@\"";

static void spell_out(const struct sandbox *sandbox, const struct run_request *request,
                      struct strings *words)
{
    strings_add_all(words, (char *const[]){"/bin/sh", "-c", (char *)starter, "easel", NULL});
    strings_adopt(words, sandbox_path(sandbox, request->directory));
    for (size_t i = 0; i < request->variables->count; i++)
        strings_add(words, request->variables->items[i]);
    strings_add(words, "--");
    strings_add_all(words, request->arguments->items);
}

int interactive_run(struct task *task, struct sandbox *sandbox, const struct run_request *request,
                    int *status, struct error *error)
{
    struct strings words = {0}, farewell = {0};
    spell_out(sandbox, request, &words);
    struct mux_program program = {.command = (const char *const *)words.items,
                                  .timeout_ms = request->timeout_ms};
    const struct mux_options options = {
        .bare = true, .program = &program, .mounted_at = mounts_locate};
    struct mux *mux = NULL;
    int result = mux_open(sandbox_client(sandbox), &options, &mux, error);
    if (result == 0)
        result = *status = mux_run(task, mux, sandbox, NULL, &farewell, error);
    mux_close(task, mux);
    fputs(buf_text(&program.transcript), stdout);
    fflush(stdout);
    for (size_t i = 0; i < farewell.count; i++)
        output_notice("%s", farewell.items[i]);
    buf_free(&program.transcript);
    strings_free(&farewell);
    strings_free(&words);
    if (result == -ETIME)
        return error_set(error, RUN_TIMED_OUT, "the command in %s ran out of time",
                         sandbox_title(sandbox));
    return SMALLER(result, 0);
}
