#include "cli/history/pager.h"
#include "cli/history/question.h"
#include "cli/output.h"
#include "client/history/patch.h"
#include "client/history/wording.h"
#include "core/base/env.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { NAME_COLUMNS = 40, BAR_COLUMNS = 24, PATHS_SHOWN = 10 };

struct showing {
    struct pager *pager;
    bool is_terminal;
    bool has_colour;
    bool is_stat;
    bool has_reader_left;
    struct delta *delta;
    enum patch_fidelity fidelity;
    struct buf patch;
    struct buf shown;
    uint64_t files;
    uint64_t totals[PATCH_REMOVED + 1];
    struct strings inexact; /* what a patch cannot express */
    struct map *parents;    /* of all paths so far */
    struct strings directories;
};

static void begin_colour(struct showing *showing, enum patch_line kind)
{
    static const char *const colours[] = {[PATCH_HEADER] = "1",
                                          [PATCH_HUNK] = "36",
                                          [PATCH_CONTEXT] = "",
                                          [PATCH_ADDED] = "32",
                                          [PATCH_REMOVED] = "31"};
    if (showing->has_colour)
        buf_printf(&showing->shown, "\033[%sm", colours[kind]);
}

static void show_patch(struct showing *showing)
{
    for (struct patch_cursor line = {0}; patch_next_line(&showing->patch, &line);) {
        if (line.kind != PATCH_CONTEXT)
            begin_colour(showing, line.kind);
        patch_append_shown(&line, &showing->shown);
        if (line.kind != PATCH_CONTEXT)
            begin_colour(showing, PATCH_CONTEXT);
        buf_append_byte(&showing->shown, '\n');
    }
}

static void show_bar(struct showing *showing, const uint64_t *counts, enum patch_line kind)
{
    const uint64_t total = LARGER(counts[PATCH_ADDED] + counts[PATCH_REMOVED], BAR_COLUMNS);
    begin_colour(showing, kind);
    for (uint64_t i = 0; i < (counts[kind] * BAR_COLUMNS + total - 1) / total; i++)
        buf_append_byte(&showing->shown, kind == PATCH_ADDED ? '+' : '-');
    begin_colour(showing, PATCH_CONTEXT);
}

static void show_stat(struct showing *showing)
{
    uint64_t counts[PATCH_REMOVED + 1] = {0};
    bool is_binary = false;
    for (struct patch_cursor line = {0}; patch_next_line(&showing->patch, &line);) {
        counts[line.kind]++;
        showing->totals[line.kind]++;
        is_binary |= line.kind == PATCH_HEADER && *line.text == 'B';
    }
    struct buf name = {0};
    text_append_printable(&name, showing->delta->path, strlen(showing->delta->path));
    buf_printf(&showing->shown, " %-*s | ", NAME_COLUMNS, buf_text(&name));
    buf_free(&name);
    if (is_binary) {
        buf_append_text(&showing->shown, "binary\n");
        return;
    }
    buf_printf(&showing->shown, "%6" PRIu64 " ", counts[PATCH_ADDED] + counts[PATCH_REMOVED]);
    show_bar(showing, counts, PATCH_ADDED);
    show_bar(showing, counts, PATCH_REMOVED);
    buf_append_byte(&showing->shown, '\n');
}

static void compose(void *argument)
{
    struct showing *showing = argument;
    const bool is_read = showing->is_terminal || showing->is_stat;
    showing->fidelity =
        patch_append(showing->delta, is_read ? PATCH_TO_READ : PATCH_TO_APPLY, &showing->patch);
    showing->files += showing->patch.length > 0;
    if (showing->is_stat && showing->patch.length > 0)
        show_stat(showing);
    else if (showing->is_terminal)
        show_patch(showing);
    else
        buf_append(&showing->shown, showing->patch.data, showing->patch.length);
    buf_truncate(&showing->patch, 0);
}

static int write_shown(struct task *task, struct showing *showing, struct error *error)
{
    const int result = pager_write(task, showing->pager, &showing->shown, error);
    buf_truncate(&showing->shown, 0);
    showing->has_reader_left = result == -EPIPE;
    return result;
}

static int show_file(struct task *task, void *context, struct delta *delta, struct error *error)
{
    struct showing *showing = context;
    showing->delta = delta;
    task_offload(task, compose, showing);
    if (showing->fidelity == PATCH_LACKS_CONTENT)
        return error_set(error, EFBIG, "%s has too many versions in this step; try --since",
                         delta->path);
    char *parent = path_parent(delta->path);
    map_put_text(showing->parents, parent, showing);
    free(parent);
    if (showing->fidelity == PATCH_LACKS_DIRECTORY)
        strings_add(&showing->directories, delta->path);
    else if (showing->fidelity == PATCH_LACKS_MODE)
        strings_adopt(&showing->inexact, mem_format("the mode of %s", delta->path));
    else if (showing->fidelity == PATCH_HOLDS_OTHERS)
        output_notice("the patch also holds other edits that the step has built on: %s",
                      delta->path);
    return write_shown(task, showing, error);
}

static int show_totals(struct task *task, struct showing *showing, struct error *error)
{
    const uint64_t added = showing->totals[PATCH_ADDED], removed = showing->totals[PATCH_REMOVED];
    buf_printf(&showing->shown,
               " %" PRIu64 " file%s changed, %" PRIu64 " insertion%s(+), %" PRIu64
               " deletion%s(-)\n",
               showing->files, showing->files == 1 ? "" : "s", added, added == 1 ? "" : "s",
               removed, removed == 1 ? "" : "s");
    return write_shown(task, showing, error);
}

static void name_inexact(struct showing *showing)
{
    for (size_t i = 0; i < showing->directories.count; i++) {
        const char *path = showing->directories.items[i];
        if (!map_get_text(showing->parents, path))
            strings_adopt(&showing->inexact, mem_format("the directory %s", path));
    }
    char *list = wording_paths(&showing->inexact, showing->inexact.count, PATHS_SHOWN);
    if (*list)
        output_notice("changed too, which a patch cannot show: %s", list);
    free(list);
}

static int show(struct task *task, struct invocation *call, struct inquiry *inquiry,
                struct error *error)
{
    struct showing showing = {.pager = pager_new(),
                              .is_terminal = isatty(STDOUT_FILENO),
                              .is_stat = invocation_has(call, "stat"),
                              .parents = map_new()};
    showing.has_colour =
        showing.is_terminal && !env_get("NO_COLOR", NULL) && !text_equals(getenv("TERM"), "dumb");
    inquiry->take = show_file;
    inquiry->context = &showing;
    struct reply reply = {0};
    int result = inquiry_run(task, inquiry, &reply, error);
    if (result == 0 && showing.is_stat && showing.files > 0)
        result = show_totals(task, &showing, error);
    pager_close(task, showing.pager);
    if (result == -ENOENT) {
        output_notice("%s", error->text);
    } else if (result == 0) {
        name_inexact(&showing);
        question_remark(&reply);
    }
    reply_free(&reply);
    map_free(showing.parents, NULL);
    strings_free(&showing.directories);
    strings_free(&showing.inexact);
    buf_free(&showing.shown);
    buf_free(&showing.patch);
    return result == -ENOENT || showing.has_reader_left ? 0 : result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct inquiry inquiry = {.request = {.question = TIMELINE_DIFF, .since_ms = -1}};
    int result = question_step(call, 1, &inquiry.request.step, error);
    if (result == 0)
        result = invocation_duration(call, "since", &inquiry.request.since_ms, error);
    if (result == 0 && inquiry.request.step && invocation_has(call, "since"))
        result = invocation_misuse(call, error, "give a step or --since, not both");
    if (result == 0)
        result = question_prepare(task, call, call->program.items, &inquiry, error);
    if (result == 0)
        result = show(task, call, &inquiry, error);
    strings_free(&inquiry.request.paths);
    return result;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "NAME [STEP] [-- PATH...]",
    .summary = "Show what a step changed, as a patch",
    .details = "Without STEP: the newest agent's step, or where there is none the sandbox's.",
    .options =
        (const struct command_option[]){
            {.name = "since", .value = "DURATION", .help = "everybody's changes in that time"},
            {.name = "stat", .help = "only count the lines of each file"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .takes_program = true,
    .run = run,
};
