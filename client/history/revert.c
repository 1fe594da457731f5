#include "client/history/revert.h"

#include <inttypes.h>

enum { ATTEMPTS = 3, TARGETS_MAX = 1 << 30 };

struct planning {
    const struct revert *revert;
    struct revert_outcome *outcome;
    struct buf targets;
    size_t delta_count;
};

struct taking_back {
    struct delta *delta;
    struct capture wanted;
    bool is_possible;
};

static void take_back(void *argument)
{
    struct taking_back *job = argument;
    job->is_possible = delta_take_back(job->delta, &job->wanted);
}

/* The guest has every content but a merged one. */
static bool is_merged(const struct delta *delta, const struct capture *wanted)
{
    for (size_t i = 0; i < delta->count; i++) {
        if (capture_same_content(wanted, &delta->edits[i].before))
            return false;
    }
    return !capture_same_content(wanted, &delta->now);
}

static void add_target(struct buf *targets, const struct delta *delta, const struct capture *wanted)
{
    struct buf record = {0};
    const struct buf *content = is_merged(delta, wanted) ? delta_content(delta, wanted) : NULL;
    for (size_t at = 0; content && at < content->length; at += TIMELINE_PIECE_SIZE) {
        pack_number(&record, TIMELINE_CONTENT);
        pack_number(&record, at == 0);
        pack_bytes(&record, content->data + at,
                   SMALLER(content->length - at, (size_t)TIMELINE_PIECE_SIZE));
        pack_bytes(targets, record.data, record.length);
        buf_truncate(&record, 0);
    }
    pack_number(&record, TIMELINE_TARGET);
    pack_text(&record, delta->path);
    capture_pack(&record, &delta->now);
    capture_pack(&record, wanted);
    pack_bytes(targets, record.data, record.length);
    buf_free(&record);
}

static int plan_file(struct task *task, void *context, struct delta *delta, struct error *error)
{
    struct planning *planning = context;
    struct revert_outcome *outcome = planning->outcome;
    struct taking_back job = {.delta = delta};
    planning->delta_count++;
    if (delta->contents)
        task_offload(task, take_back, &job);
    else
        take_back(&job);
    if (!job.is_possible)
        job.wanted = delta->edits[0].before;
    if (capture_equals(&job.wanted, &delta->now))
        return 0;
    if (delta->now.type == CAPTURE_OMITTED) {
        strings_add(&outcome->unstored, delta->path);
    } else if (!job.is_possible && !planning->revert->forces) {
        strings_add(&outcome->overlaps, delta->path);
    } else {
        add_target(&planning->targets, delta, &job.wanted);
        if (capture_has_content(&job.wanted) || capture_has_content(&delta->now))
            strings_add(&outcome->changed, delta->path);
    }
    return planning->targets.length > TARGETS_MAX
               ? error_set(error, E2BIG, "more than 1 GiB has to be merged; name fewer paths")
               : 0;
}

static int plan(struct task *task, struct inquiry *inquiry, struct error *error)
{
    const struct planning *planning = inquiry->context;
    struct reply *reply = &planning->outcome->plan;
    const int result = inquiry_run(task, inquiry, reply, error);
    if (result < 0)
        return result;
    if (reply->step_count != 1)
        return error_set(error, EPROTO, "%s does not say which step it means",
                         sandbox_title(inquiry->sandbox));
    return planning->delta_count + reply_omissions(reply)->count == 0
               ? error_set(error, ESRCH, "step %" PRIu64 " has changed nothing there",
                           reply->steps->about.id)
               : 0;
}

static int apply(struct task *task, struct inquiry *inquiry, struct error *error)
{
    const struct planning *planning = inquiry->context;
    struct revert_outcome *outcome = planning->outcome;
    planning->revert->warn(task, inquiry->sandbox, &outcome->changed);
    inquiry->request.question = TIMELINE_UNDO;
    inquiry->request.step = outcome->plan.steps->about.id;
    inquiry->request.since_ms = outcome->plan.steps->about.time;
    inquiry->targets = &planning->targets;
    inquiry->take = NULL;
    struct reply reply = {0};
    const int result = inquiry_run(task, inquiry, &reply, error);
    strings_add_all(&outcome->overlaps, reply.overlaps.items);
    strings_add_all(&outcome->unstored, reply.unstored.items);
    outcome->made = reply.step_count > 0 ? reply.steps->about.id : 0;
    reply_free(&reply);
    if (result == -ENOTCONN || result == -ECONNRESET || result == -ETIMEDOUT)
        return error_prefix(error, result,
                            "the undo is made wholly or not at all, and 'easel log' tells which");
    return result;
}

static int attempt(struct task *task, const struct revert *revert, uint64_t step,
                   struct revert_outcome *outcome, struct error *error)
{
    struct planning planning = {.revert = revert, .outcome = outcome};
    struct inquiry inquiry = {
        .sandbox = revert->sandbox,
        .reason = "easel undo",
        .request = {.question = TIMELINE_PLAN,
                    .step = step,
                    .since_ms = -1,
                    .forces = revert->forces,
                    .paths = revert->paths},
        .take = plan_file,
        .context = &planning,
    };
    int result = plan(task, &inquiry, error);
    if (result == 0 && outcome->overlaps.count + outcome->unstored.count == 0)
        result = apply(task, &inquiry, error);
    buf_free(&planning.targets);
    return result;
}

int revert_run(struct task *task, const struct revert *revert, struct revert_outcome *outcome,
               struct error *error)
{
    int result = attempt(task, revert, revert->step, outcome, error);
    for (int count = 1; result == -EAGAIN && outcome->plan.step_count && count < ATTEMPTS;
         count++) {
        const uint64_t step = outcome->plan.steps->about.id;
        revert_free(outcome);
        result = attempt(task, revert, step, outcome, error);
    }
    return result == -EAGAIN ? error_prefix(error, result, "nothing was undone") : result;
}

void revert_free(struct revert_outcome *outcome)
{
    reply_free(&outcome->plan);
    strings_free(&outcome->changed);
    strings_free(&outcome->overlaps);
    strings_free(&outcome->unstored);
    *outcome = (struct revert_outcome){0};
}
