#include "mux/modes/review_feed.h"

#include "client/history/revert.h"
#include "client/history/wording.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>

enum { PATHS_MAX = 1000, LINES_MAX = 20000, LINE_SIZE_MAX = 4096, PATHS_SHOWN = 5 };

/* Whichever ends last frees it: the review or the task. */
struct feeder {
    struct review_feed feed;
    struct ui *ui;
    struct sandbox *sandbox;
    struct task *task; /* NULL once that has ended */
    struct condition asked;
    bool is_closed;
    bool wants_log;
    struct review_subject wanted;
    struct review_subject undoing;
    bool forces;
};

static struct feeder *feeder_of(struct review_feed *feed)
{
    return CONTAINER_OF(feed, struct feeder, feed);
}

void review_subject_set(struct review_subject *to, const struct review_subject *from)
{
    const struct review_subject copy = {from ? from->step : 0,
                                        mem_string(from ? from->path : NULL)};
    free(to->path);
    *to = copy;
}

bool review_subject_equals(const struct review_subject *a, const struct review_subject *b)
{
    return a->step == b->step && text_equals(a->path, b->path);
}

static void clear_diff(struct review_diff *diff)
{
    for (size_t i = 0; i < diff->count; i++)
        free(diff->lines[i].text);
    free(diff->lines);
    free(diff->subject.path);
    strings_free(&diff->paths);
    *diff = (struct review_diff){0};
}

static void free_feeder(struct feeder *feeder)
{
    reply_free(&feeder->feed.log);
    clear_diff(&feeder->feed.diff);
    free(feeder->wanted.path);
    free(feeder->undoing.path);
    free(feeder);
}

static void add_line(struct review_diff *diff, struct review_line line)
{
    diff->lines = mem_grow(diff->lines, &diff->capacity, diff->count + 1, sizeof line);
    diff->lines[diff->count++] = line;
}

static void add_remark(struct review_diff *diff, const char *label, const char *text)
{
    struct buf shown = {0};
    buf_append_text(&shown, label);
    text_append_printable(&shown, text, strlen(text));
    add_line(diff, (struct review_line){.kind = PATCH_HUNK, .text = buf_take(&shown)});
}

struct composing {
    struct delta *delta;
    struct buf patch;
    enum patch_fidelity fidelity;
};

static void compose(void *argument)
{
    struct composing *composing = argument;
    composing->fidelity = patch_append(composing->delta, PATCH_TO_READ, &composing->patch);
}

static void add_patch(struct review_diff *diff, const struct buf *patch, const char *path)
{
    uint64_t number = 1;
    for (struct patch_cursor line = {0};
         diff->count < LINES_MAX && patch_next_line(patch, &line);) {
        struct buf shown = {0};
        const bool is_cut = line.length > LINE_SIZE_MAX;
        line.length = SMALLER(line.length, (size_t)LINE_SIZE_MAX);
        patch_append_shown(&line, &shown);
        buf_append_text(&shown, is_cut ? "..." : "");
        const char *start = line.kind == PATCH_HUNK ? strchr(buf_text(&shown), '+') : NULL;
        number = start ? strtoull(start + 1, NULL, 10) : number;
        add_line(diff, (struct review_line){line.kind, buf_take(&shown), path, LARGER(number, 1)});
        number += line.kind == PATCH_ADDED || line.kind == PATCH_CONTEXT;
    }
}

static int take_file(struct task *task, void *context, struct delta *delta, struct error *error)
{
    static const char *const lacks[] = {[PATCH_LACKS_MODE] = "The mode has changed: ",
                                        [PATCH_LACKS_CONTENT] = "Too many versions to show: "};
    struct review_diff *diff = context;
    struct composing composing = {.delta = delta};
    task_offload(task, compose, &composing);
    strings_add(&diff->paths, delta->path);
    add_patch(diff, &composing.patch, diff->paths.items[diff->paths.count - 1]);
    buf_free(&composing.patch);
    if (lacks[composing.fidelity])
        add_remark(diff, lacks[composing.fidelity], delta->path);
    return LARGER(diff->count, diff->paths.count) < LINES_MAX
               ? 0
               : error_set(error, E2BIG, "There is more: select a file, or use 'easel diff'");
}

static struct strings paths_of(const struct review_subject *subject)
{
    struct strings paths = {0};
    if (subject->path)
        strings_add(&paths, subject->path);
    return paths;
}

static void fetch_diff(struct task *task, struct feeder *feeder)
{
    struct review_diff diff = {0};
    review_subject_set(&diff.subject, &feeder->wanted);
    struct inquiry inquiry = {
        .sandbox = feeder->sandbox,
        .reason = "the review",
        .request = {.question = TIMELINE_DIFF,
                    .step = diff.subject.step,
                    .since_ms = -1,
                    .paths = paths_of(&diff.subject)},
        .take = take_file,
        .context = &diff,
    };
    struct reply reply = {0};
    struct error error;
    if (inquiry_run(task, &inquiry, &reply, &error) < 0)
        add_remark(&diff, "", error.text);
    char *omissions = wording_omissions(reply_omissions(&reply), PATHS_SHOWN);
    if (*omissions)
        add_remark(&diff, "Touched too, and left out: ", omissions);
    free(omissions);
    reply_free(&reply);
    strings_free(&inquiry.request.paths);
    clear_diff(&feeder->feed.diff);
    feeder->feed.diff = diff;
}

static void fetch_log(struct task *task, struct feeder *feeder)
{
    const struct inquiry inquiry = {
        .sandbox = feeder->sandbox,
        .reason = "the review",
        .request = {.question = TIMELINE_LOG, .path_limit = PATHS_MAX},
    };
    struct reply reply = {0};
    struct error problem = {0};
    feeder->wants_log = false;
    feeder->ui->options->await_saves(task, feeder->sandbox);
    if (inquiry_run(task, &inquiry, &reply, &problem) < 0)
        reply_free(&reply);
    else
        problem = (struct error){0};
    reply_free(&feeder->feed.log);
    feeder->feed.log = reply;
    feeder->feed.problem = problem;
    feeder->feed.log_count++;
    clear_diff(&feeder->feed.diff);
}

static void tell_outcome(const struct feeder *feeder, const struct revert_outcome *outcome)
{
    struct display *display = feeder->ui->display;
    const struct strings *list = outcome->unstored.count   ? &outcome->unstored
                                 : outcome->overlaps.count ? &outcome->overlaps
                                                           : &outcome->changed;
    char *paths = wording_paths(list, list->count, PATHS_SHOWN);
    if (list == &outcome->unstored)
        messages_show(display, "Not undone. In the way, and not stored: %s", paths);
    else if (list == &outcome->overlaps)
        messages_show(display, "Not undone; U forces it. Later changes overlap: %s", paths);
    else if (outcome->made)
        messages_show(display, "Undone, as step %" PRIu64 ": %s", outcome->made, paths);
    else
        messages_show(display, "There was nothing to take back");
    free(paths);
}

static void undo(struct task *task, struct feeder *feeder)
{
    struct revert revert = {.sandbox = feeder->sandbox,
                            .step = feeder->undoing.step,
                            .forces = feeder->forces,
                            .paths = paths_of(&feeder->undoing),
                            .warn = feeder->ui->options->before_rewriting};
    struct revert_outcome outcome = {0};
    struct error error;
    feeder->ui->options->await_saves(task, feeder->sandbox);
    if (revert_run(task, &revert, &outcome, &error) < 0)
        messages_show(feeder->ui->display, "%s", error.text);
    else
        tell_outcome(feeder, &outcome);
    revert_free(&outcome);
    strings_free(&revert.paths);
    review_subject_set(&feeder->undoing, NULL);
    feeder->wants_log = true;
}

static void run(struct task *task, void *argument)
{
    struct feeder *feeder = argument;
    while (!task_is_cancelled(task) && (!feeder->is_closed || feeder->undoing.step)) {
        if (feeder->undoing.step)
            undo(task, feeder);
        else if (feeder->wants_log)
            fetch_log(task, feeder);
        else if (feeder->wanted.step &&
                 !review_subject_equals(&feeder->wanted, &feeder->feed.diff.subject))
            fetch_diff(task, feeder);
        else
            condition_wait(task, &feeder->asked, CLOCK_NEVER);
        display_redraw(feeder->ui->display);
    }
    feeder->task = NULL;
    if (feeder->is_closed)
        free_feeder(feeder);
}

struct review_feed *review_feed_open(struct ui *ui, struct sandbox *sandbox)
{
    struct feeder *feeder = MEM_NEW(struct feeder);
    *feeder = (struct feeder){.ui = ui, .sandbox = sandbox, .wants_log = true};
    feeder->task = task_group_spawn(ui->display->jobs, run, feeder);
    return &feeder->feed;
}

void review_feed_close(struct review_feed *feed)
{
    struct feeder *feeder = feeder_of(feed);
    feeder->is_closed = true;
    if (!feeder->task)
        free_feeder(feeder);
    else if (!feeder->undoing.step)
        task_cancel(feeder->task);
}

void review_feed_reload(struct review_feed *feed)
{
    feeder_of(feed)->wants_log = true;
    condition_signal(&feeder_of(feed)->asked);
}

bool review_feed_want(struct review_feed *feed, const struct review_subject *subject)
{
    struct feeder *feeder = feeder_of(feed);
    if (!review_subject_equals(&feeder->wanted, subject))
        condition_signal(&feeder->asked);
    review_subject_set(&feeder->wanted, subject);
    return review_subject_equals(&feed->diff.subject, subject);
}

bool review_feed_undo(struct review_feed *feed, const struct review_subject *subject, bool forces)
{
    struct feeder *feeder = feeder_of(feed);
    if (feeder->undoing.step)
        return false;
    review_subject_set(&feeder->undoing, subject);
    feeder->forces = forces;
    condition_signal(&feeder->asked);
    return true;
}
