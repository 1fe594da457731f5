#include "fs/driver/sender.h"

#include "fs/content/delta.h"
#include "fs/driver/barrier.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/layers.h"
#include "fs/driver/outbox.h"
#include "fs/driver/versions.h"
#include "fs/model/remote.h"
#include "fs/model/settle.h"
#include "fs/store/journal.h"
#include "fs/store/saves.h"

enum {
    BATCH_BYTES = 16 << 20,
    CHECKED_ON_LOOP = 1 << 20,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 4000,
    FIRST_RETRY_MS = 2000,
    LONGEST_RETRY_MS = 3600 * 1000, /* each try is activity, and the sandbox must get to sleep */
};

struct batch {
    struct volume *volume;
    enum lane lane;
    struct change *changes[FILES_BATCH_MAX];
    struct file_operation operations[FILES_BATCH_MAX];
    struct file_result results[FILES_BATCH_MAX];
    size_t count;
    size_t limit; /* small after a refusal, since all that follows one is sent again */

    struct access access;
    struct files_batch sent;
    int result;
    struct error error;
};

static void choose(struct batch *batch)
{
    const size_t parked = batch->volume->model.pending->parked;
    batch->count = plan_batch(&batch->volume->model, batch->lane,
                              (struct plan_limits){batch->limit, BATCH_BYTES}, batch->changes);
    bool wakes = parked == 0;
    for (size_t i = 0; i < batch->count; i++)
        wakes |= !batch->changes[i]->patient;
    batch->access = connectivity_access(batch->volume, wakes ? ACCESS_WAKES : ACCESS_QUIET);
    if (parked)
        volume_advance(batch->volume);
}

struct preparation {
    const struct volume *volume;
    struct record record;
    struct upload_aid *aid;
    struct file_operation *operation;
    int result;
};

static void prepare_body(void *argument)
{
    struct preparation *job = argument;
    struct upload_aid *aid = job->aid;
    struct file_delta *delta = &job->operation->delta;
    job->result = outbox_check_body(job->volume, &job->record, &aid->hashes);
    if (job->result == 0 && aid->source >= 0 && job->volume->traits.guest)
        delta->pieces =
            delta_between(aid->source, aid->source_size, job->operation->body, &delta->count);
    delta->source = delta->pieces ? aid->source_path : NULL;
}

/* A body is checked each time, since it may have waited through a power cut. */
static int prepare(struct task *task, struct batch *batch, size_t index)
{
    struct volume *volume = batch->volume;
    struct change *change = batch->changes[index];
    struct file_operation *operation = &batch->operations[index];
    if (!change->record.body || operation->kind == FILE_WITHDRAW)
        return 0;
    operation->body = bodies_path(journal_bodies(volume->journal), change->record.body);
    struct preparation job = {volume, change->record, outbox_aid(change), operation, 0};
    if (operation->size > CHECKED_ON_LOOP || job.aid->source >= 0)
        task_offload(task, prepare_body, &job);
    else
        prepare_body(&job);
    if (job.result == -EBADMSG && change->record.stage == RECORD_TO_SEND)
        return settle_damaged(&volume->model, change) < 0 ? -ENOSPC : -ECANCELED;
    if (job.result == 0 && operation->is_ranged) {
        const struct patch *patch = layers_patch(change);
        job.result = patch ? 0 : -EIO;
        if (patch)
            patch_describe(patch, operation);
    }
    return job.result < 0 ? error_set(&batch->error, EIO, "cannot read %s: %s", operation->body,
                                      uv_strerror(job.result))
                          : 0;
}

/* A task of its own, so that it can be cancelled when one of its changes is withdrawn. */
static void call(struct task *task, void *argument)
{
    struct batch *batch = argument;
    batch->result = 0;
    for (size_t i = 0; i < batch->count && batch->result == 0; i++)
        batch->result = task_is_cancelled(task) ? -ECANCELED : prepare(task, batch, i);
    if (batch->result == 0)
        batch->result =
            files_apply(task, batch->volume->files, &batch->access, &batch->sent, &batch->error);
    batch->volume->outbox->calls[batch->lane] = NULL;
}

static void forget_hashes(struct change *change)
{
    if (!change->aid)
        return;
    free(change->aid->hashes);
    change->aid->hashes = NULL;
}

/* With all of its base in the cache, it can go through whatever the sandbox has done. */
static bool make_whole(struct volume *volume, struct change *change)
{
    uint64_t body = 0, hash = 0;
    return change->node && layers_first(change->node) == change &&
           layers_flatten(change->node, change, &body, &hash) == 0 &&
           settle_make_whole(&volume->model, change, body, hash) == 0;
}

static void take_result(struct volume *volume, struct change *change,
                        const struct file_result *result)
{
    const struct barrier *barrier = change->barrier;
    if (result->refusal)
        forget_hashes(change);
    else
        versions_keep_save(volume, change);
    if (change->record.operation.is_ranged && change->node) {
        if (result->refusal == FILE_SOURCE_GONE && make_whole(volume, change))
            return;
        const uint64_t stamp = change->node->stamp;
        outbox_aid(change)->met_other =
            stamp && result->stamp_before && stamp != result->stamp_before;
    }
    /* A save that was withdrawn while its refusal was on its way needs no second asking. */
    struct file_result answer = *result;
    if (answer.refusal && change->record.stage == RECORD_TO_WITHDRAW)
        answer.refusal = ECANCELED;
    settle_result(&volume->model, change, &answer);
    if (barrier && barrier->node)
        barrier_note_lock(barrier->node);
}

static void take_results(struct batch *batch)
{
    struct volume *volume = batch->volume;
    const size_t tried = batch->result == 0 ? batch->sent.tried : 0;
    for (size_t i = 0; i < batch->count; i++) {
        free((char *)batch->operations[i].body);
        free((struct file_piece *)batch->operations[i].delta.pieces);
        if (i >= tried) {
            forget_hashes(batch->changes[i]);
            settle_unanswered(batch->changes[i], batch->result < 0);
        }
    }
    if (tried == 0)
        return;
    const bool refused = batch->results[tried - 1].refusal;
    journal_begin(volume->journal);
    for (size_t i = 0; i < tried; i++) {
        /* The save that it may have to become is among those that were just kept. */
        if (batch->results[i].refusal)
            saves_flush(volume->host->saves);
        take_result(volume, batch->changes[i], &batch->results[i]);
    }
    journal_end(volume->journal, 0, NULL);
    saves_flush(volume->host->saves);
    batch->limit = refused ? 1 : SMALLER(batch->limit * 4, (size_t)FILES_BATCH_MAX);
    volume->outbox->advanced_ms = clock_ms();
    plan_sort(&volume->model);
    remote_tidy(&volume->model);
}

static int send_batch(struct task *task, struct batch *batch)
{
    struct volume *volume = batch->volume;
    const uint64_t journal = batch->changes[0]->record.journal;
    for (size_t i = 0; i < batch->count; i++)
        batch->operations[i] = settle_begin(&volume->model, batch->changes[i]);
    batch->sent = (struct files_batch){
        .journal = journal,
        .floor = pending_floor(&volume->model, journal),
        .machine = journal_machine(volume->journal),
        .operations = batch->operations,
        .count = batch->count,
        .results = batch->results,
    };
    struct task_group *group = task_group_new(task_loop(task));
    volume->outbox->calls[batch->lane] = task_group_spawn(group, call, batch);
    task_group_wait(task, group, 0, CLOCK_NEVER);
    task_group_close(task, group);
    take_results(batch);
    outbox_note_work(&volume->model, NULL);
    return batch->result;
}

static int give_up_all(struct volume *volume, const char *why)
{
    const size_t count = volume->model.pending->changes.count;
    const int result = settle_give_up_many(&volume->model, true);
    struct error error = {0};
    error_format(&error, EIO, "%s %s; changes not made: %zu; see 'easel conflicts'",
                 sandbox_title(volume->sandbox), why, count);
    if (result == 0)
        volume_note_problem(volume, &error);
    return volume->model.pending->changes.first ? -EAGAIN : 0;
}

static int attempt(struct task *task, struct batch *batch)
{
    struct volume *volume = batch->volume;
    if (volume->connectivity == CONNECTIVITY_GONE)
        return give_up_all(volume, "is gone");
    int result = connectivity_connect(task, volume, &batch->access, &batch->error);
    if (result == 0 && !journal_machine(volume->journal))
        journal_set_machine(volume->journal, volume->traits.machine, NULL);
    if (result == 0)
        choose(batch);
    if (result == 0 && batch->count > 0)
        result = send_batch(task, batch);
    if (result == FILES_REPLACED) {
        result = give_up_all(volume, "came back as a new machine");
        return result < 0 ? result : journal_set_machine(volume->journal, 0, NULL);
    }
    if (result == FILES_ASLEEP)
        LIST_EACH (change, &volume->model.pending->changes, struct change, link)
            if (change->state == CHANGE_DUE && change->patient)
                change->state = CHANGE_PARKED;
    volume->outbox->stuck = result == -ENOSPC;
    if (result != -ECANCELED && result != -ENOSPC)
        connectivity_note_result(volume, result, &batch->error);
    volume_advance(volume);
    return result == -ECANCELED ? 0 : result;
}

static void pause_for(struct task *task, struct outbox *outbox, uint64_t hurries, int64_t pause_ms)
{
    const int64_t deadline = clock_ms() + pause_ms;
    while (outbox->hurries == hurries && condition_wait(task, &outbox->work, deadline) == 0)
        continue;
}

/* When the parked changes are tried next. */
struct retry {
    int64_t at;
    int64_t interval_ms;
};

static void retry_if_due(struct volume *volume, struct retry *retry)
{
    if (!volume->model.pending->parked) {
        *retry = (struct retry){CLOCK_NEVER, FIRST_RETRY_MS};
    } else if (retry->at == CLOCK_NEVER || clock_ms() >= retry->at) {
        if (retry->at != CLOCK_NEVER && !volume_is_asleep(volume))
            outbox_retry(volume, false);
        retry->at = clock_ms() + retry->interval_ms;
        retry->interval_ms = SMALLER(retry->interval_ms * 2, (int64_t)LONGEST_RETRY_MS);
    }
}

static void run_lane(struct task *task, void *argument)
{
    struct batch *batch = argument;
    struct volume *volume = batch->volume;
    struct outbox *outbox = volume->outbox;
    const bool is_main = batch->lane == LANE_MAIN;
    struct retry retry = {CLOCK_NEVER, FIRST_RETRY_MS};
    int64_t pause_ms = FIRST_PAUSE_MS;
    while (!task_is_cancelled(task)) {
        if (is_main) {
            retry_if_due(volume, &retry);
            barrier_await_next(task, volume);
            outbox->hurried = false;
        }
        const uint64_t hurries = outbox->hurries;
        choose(batch);
        const bool is_over =
            volume->connectivity == CONNECTIVITY_GONE && volume->model.pending->changes.first;
        if (batch->count == 0 && !(is_main && is_over)) {
            condition_wait(task, is_main ? &outbox->work : &outbox->urgent_work, retry.at);
        } else if (attempt(task, batch) == 0) {
            pause_ms = FIRST_PAUSE_MS;
        } else {
            pause_for(task, outbox, hurries, pause_ms);
            pause_ms = SMALLER(pause_ms * 2, (int64_t)LONGEST_PAUSE_MS);
        }
    }
    free(batch);
}

void sender_start(struct volume *volume)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        struct batch *batch = MEM_NEW(struct batch);
        batch->volume = volume;
        batch->lane = lane;
        batch->limit = FILES_BATCH_MAX;
        task_group_spawn(volume->tasks, run_lane, batch);
    }
}

int sender_need_sent(const struct volume *volume, const struct node *node, uint64_t order,
                     const struct demand *demand)
{
    const struct content *content = node && node->file ? node->file->content : NULL;
    if (volume->connectivity == CONNECTIVITY_GONE || (content && content->given_up > demand->since))
        return -EIO;
    const struct change *change = pending_first(&volume->model, node, order);
    if (!change)
        return 0;
    return change->held ? -change->held : connectivity_wait_for_outbox(volume, demand);
}
