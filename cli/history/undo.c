#include "cli/history/question.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "client/history/revert.h"
#include "client/history/wording.h"

#include <inttypes.h>

enum { PATHS_SHOWN = 10 };

static int refuse(const struct revert_outcome *outcome, struct error *error)
{
    for (size_t i = 0; i < outcome->overlaps.count; i++)
        output_notice("a later change overlaps: %s", outcome->overlaps.items[i]);
    for (size_t i = 0; i < outcome->unstored.count; i++)
        output_notice("in the way, and not stored: %s", outcome->unstored.items[i]);
    return error_set(
        error, EBUSY, "step %" PRIu64 " was not undone; %s, or name other paths after --",
        outcome->plan.steps->about.id,
        outcome->unstored.count > 0 ? "move that away" : "use --force, which can be undone too");
}

static void report(const struct sandbox *sandbox, const struct revert_outcome *outcome)
{
    const struct timeline_step *step = &outcome->plan.steps->about;
    char *author = wording_author(step);
    char *paths = wording_paths(&outcome->changed, outcome->changed.count, PATHS_SHOWN);
    if (outcome->made) {
        output_line("Undid step %" PRIu64 " (%s)%s%s", step->id, author, *paths ? ": " : "", paths);
        output_line("'easel undo %s %" PRIu64 "' brings it back", sandbox_title(sandbox),
                    outcome->made);
    } else {
        output_line("Step %" PRIu64 " (%s) leaves nothing to take back", step->id, author);
    }
    free(paths);
    free(author);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct inquiry inquiry = {0};
    struct revert revert = {.forces = invocation_has(call, "force"), .warn = mounts_excuse_all};
    struct revert_outcome outcome = {0};
    int result = question_step(call, 1, &revert.step, error);
    if (result == 0)
        result = question_prepare(task, call, call->program.items, &inquiry, error);
    revert.sandbox = inquiry.sandbox;
    revert.paths = inquiry.request.paths;
    if (result == 0)
        result = revert_run(task, &revert, &outcome, error);
    if (result == 0)
        question_remark(&outcome.plan);
    if (result == 0 && outcome.overlaps.count + outcome.unstored.count > 0)
        result = refuse(&outcome, error);
    else if (result == 0)
        report(inquiry.sandbox, &outcome);
    revert_free(&outcome);
    strings_free(&inquiry.request.paths);
    return result;
}

const struct command command_undo = {
    .name = "undo",
    .operands = "NAME [STEP] [-- PATH...]",
    .summary = "Take back one step, and keep later changes and your own",
    .details = "Without STEP: the newest agent's step that is not undone yet, or where there is\n"
               "none the sandbox's. If later changes overlap it, nothing is changed. An undo is a\n"
               "step, and can be undone.",
    .options =
        (const struct command_option[]){
            {.name = "force", .help = "overwrite files that overlap; the history keeps them"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .takes_program = true,
    .run = run,
};
