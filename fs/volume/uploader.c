#include "fs/volume/uploader.h"

#include "core/base/map.h"
#include "fs/store/delta.h"
#include "fs/volume/barrier.h"
#include "fs/volume/giveup.h"
#include "fs/volume/outbox.h"
#include "fs/volume/reach.h"
#include "fs/volume/recovery.h"
#include "fs/volume/settle.h"
#include "fs/volume/survey.h"

#include <string.h>

enum {
    BATCH_BYTES = 16 << 20,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 4000,
    FIRST_RETRY_MS = 2000,
    LONGEST_RETRY_MS = 3600 * 1000, /* each try is activity, and the sandbox must get to sleep */
};

struct batch {
    struct change *changes[FILES_BATCH_MAX];
    struct file_operation operations[FILES_BATCH_MAX];
    struct file_result results[FILES_BATCH_MAX];
    size_t count;
    size_t limit; /* small after a refusal, since all that follows one is sent again */
    bool wakes;
};

/* The paths of held changes, and the directories above them. The values are those changes. */
struct blockade {
    struct map *paths;
    struct map *above;
};

static const struct change *find_blocker(const struct blockade *blockade, const char *path)
{
    const struct change *found = map_get_text(blockade->above, path);
    for (size_t length = 0; !found && (length == 0 || path[length]);) {
        length += 1 + strcspn(path + length + 1, "/");
        found = map_get(blockade->paths, path, length);
    }
    return found;
}

static void block(struct blockade *blockade, const char *path, struct change *change)
{
    map_put_text(blockade->paths, path, change);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        map_put(blockade->above, path, (size_t)(slash - path), change);
}

static int judge(struct blockade *blockade, struct change *change)
{
    const struct file_operation *operation = &change->record.operation;
    const char *other =
        operation->kind == FILE_RENAME || operation->kind == FILE_LINK ? operation->other : NULL;
    if (operation->number)
        return 0;
    const struct change *blocker = find_blocker(blockade, operation->path);
    if (!blocker && other)
        blocker = find_blocker(blockade, other);
    const int held = blocker ? blocker->held : change->due ? 0 : change->refusal;
    if (held)
        block(blockade, operation->path, change);
    if (held && other)
        block(blockade, other, change);
    return held;
}

void uploader_sort(struct volume *volume)
{
    struct outbox *outbox = volume->outbox;
    struct blockade blockade = {map_new(), map_new()};
    outbox->recovering = 0;
    LIST_EACH (change, &outbox->changes, struct change, link) {
        change->held = judge(&blockade, change);
        change->patient |= change->held != 0;
        outbox->recovering += change->recovered && !change->held;
    }
    map_free(blockade.paths, NULL);
    map_free(blockade.above, NULL);
    LIST_EACH (change, &outbox->changes, struct change, link)
        if (change->held && !change->sending && change->record.operation.kind == FILE_CREATE)
            outbox_remove(volume, change);
    outbox->unsorted = outbox->parked > 0;
    volume_advance(volume);
}

static void choose_numbered(const struct outbox *outbox, struct batch *batch)
{
    LIST_EACH (change, &outbox->changes, struct change, link)
        if (change->record.operation.number && batch->count < FILES_BATCH_MAX)
            batch->changes[batch->count++] = change;
}

static void choose_new(const struct outbox *outbox, struct batch *batch)
{
    uint64_t bytes = 0;
    LIST_EACH (change, &outbox->changes, struct change, link) {
        if (change->held)
            continue;
        bytes += change->record.operation.size;
        if (batch->count == batch->limit || (batch->count > 0 && bytes > BATCH_BYTES))
            return;
        batch->changes[batch->count++] = change;
    }
}

/*
 * Changes with numbers may have been applied, and the sandbox takes a number below its newest for
 * done. So they go first, and alone.
 */
static void choose(struct volume *volume, struct batch *batch)
{
    const struct outbox *outbox = volume->outbox;
    if (outbox->parked || outbox->unsorted)
        uploader_sort(volume);
    batch->count = 0;
    choose_numbered(outbox, batch);
    if (batch->count == 0)
        choose_new(outbox, batch);
    batch->wakes = outbox->parked == 0;
    for (size_t i = 0; i < batch->count; i++)
        batch->wakes |= !batch->changes[i]->patient;
}

static int renumber(struct journal *journal, struct change **changes, size_t count, bool give,
                    struct error *error)
{
    uint64_t first = 0;
    journal_begin(journal);
    int result = give ? journal_take_numbers(journal, count, &first, error) : 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        changes[i]->record.operation.number = give ? first + i : 0;
        result = journal_write(journal, &changes[i]->record, error);
    }
    result = journal_end(journal, result, error);
    for (size_t i = 0; i < count && (result < 0 || !give); i++)
        changes[i]->record.operation.number = 0;
    return result;
}

struct delta_job {
    int source;
    struct file_operation *operation;
};

static void find_delta(void *argument)
{
    const struct delta_job *job = argument;
    struct file_delta *delta = &job->operation->delta;
    delta->pieces = delta_between(job->source, job->operation->body, &delta->count);
}

static void describe(struct task *task, struct volume *volume, struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct change *change = batch->changes[i];
        struct file_operation *operation = &batch->operations[i];
        *operation = change->record.operation;
        if (!change->record.body)
            continue;
        operation->body = journal_body_path(outbox_journal(volume), change->record.body);
        if (change->source >= 0 && volume->traits.guest)
            task_offload(task, find_delta, &(struct delta_job){change->source, operation});
        if (operation->delta.pieces)
            operation->delta.source = change->source_path;
    }
}

static void take_results(struct task *task, struct volume *volume, struct batch *batch,
                         size_t tried)
{
    const bool refused = batch->results[tried - 1].refusal;
    /* The sandbox has noted the refusal under that number, and has run nothing after it. */
    if (refused)
        renumber(outbox_journal(volume), batch->changes + tried - 1, batch->count - tried + 1,
                 false, NULL);
    for (size_t i = 0; i < tried; i++)
        settle_change(task, volume, batch->changes[i], &batch->results[i]);
    batch->limit = refused ? 1 : SMALLER(batch->limit * 4, (size_t)FILES_BATCH_MAX);
    volume->outbox->advanced_ms = clock_ms();
    survey_tidy(volume);
}

static int send_batch(struct task *task, struct volume *volume, struct batch *batch,
                      const struct access *access, struct error *error)
{
    struct journal *journal = outbox_journal(volume);
    const bool numbered = batch->changes[0]->record.operation.number;
    int result = numbered ? 0 : renumber(journal, batch->changes, batch->count, true, error);
    volume->outbox->stuck = result < 0;
    if (result < 0) {
        volume_note_problem(volume, error);
        return result;
    }
    for (size_t i = 0; i < batch->count; i++)
        batch->changes[i]->sending = true;
    describe(task, volume, batch);
    struct files_batch sent = {
        .journal = journal_id(journal),
        .machine = journal_machine(journal),
        .operations = batch->operations,
        .count = batch->count,
        .results = batch->results,
    };
    result = files_apply(task, volume->files, access, &sent, error);
    for (size_t i = 0; i < batch->count; i++) {
        free((char *)batch->operations[i].body);
        free((struct file_piece *)batch->operations[i].delta.pieces);
        batch->changes[i]->sending = result == 0 && i < sent.tried;
    }
    if (result == 0)
        take_results(task, volume, batch, sent.tried);
    return result;
}

static int give_up_all(struct volume *volume, const char *why, struct error *error)
{
    const size_t count = volume->outbox->changes.count;
    int result = 0;
    LIST_EACH (change, &volume->outbox->changes, struct change, link)
        if (result == 0)
            result = giveup_change(volume, change, error);
    if (result == 0)
        error_format(error, EIO, "%s %s; changes not made: %zu; see 'easel conflicts'",
                     sandbox_title(volume->sandbox), why, count);
    volume_note_problem(volume, error);
    return result;
}

static int attempt(struct task *task, struct volume *volume, struct batch *batch)
{
    struct error error = {0};
    if (volume->reach == REACH_GONE)
        return give_up_all(volume, "is gone", &error);
    const struct access access = reach_access(volume, batch->wakes ? ACCESS_WAKES : ACCESS_QUIET);
    int result = reach_contact(task, volume, &access, &error);
    struct journal *journal = outbox_journal(volume);
    if (result == 0 && !journal_machine(journal))
        journal_set_machine(journal, volume->traits.machine, NULL);
    if (result == 0)
        choose(volume, batch);
    if (result == 0 && batch->count > 0)
        result = send_batch(task, volume, batch, &access, &error);
    if (result == FILES_REPLACED) {
        result = give_up_all(volume, "came back as a new machine", &error);
        return result < 0 ? result : journal_set_machine(journal, 0, NULL);
    }
    if (result == FILES_ASLEEP)
        LIST_EACH (change, &volume->outbox->changes, struct change, link)
            change->due &= !change->patient;
    if (!volume->outbox->stuck)
        reach_learn(volume, result, &error);
    return result;
}

static int pause_until(struct task *task, struct outbox *outbox, int64_t deadline)
{
    int result = 0;
    while (result == 0 && !outbox->hurried)
        result = condition_wait(task, &outbox->work, deadline);
    return result;
}

void uploader_run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct outbox *outbox = volume->outbox;
    struct batch *batch = MEM_NEW(struct batch);
    batch->limit = FILES_BATCH_MAX;
    int64_t pause_ms = FIRST_PAUSE_MS, retry_ms = FIRST_RETRY_MS, retry_at = CLOCK_NEVER;
    while (!task_is_cancelled(task)) {
        recovery_adopt(volume);
        if (!outbox->parked) {
            retry_ms = FIRST_RETRY_MS;
            retry_at = CLOCK_NEVER;
        } else if (retry_at == CLOCK_NEVER || clock_ms() >= retry_at) {
            if (retry_at != CLOCK_NEVER && !volume_is_asleep(volume))
                outbox_retry(volume, false);
            retry_at = clock_ms() + retry_ms;
            retry_ms = SMALLER(retry_ms * 2, (int64_t)LONGEST_RETRY_MS);
        }
        barrier_await_next(task, volume);
        outbox->hurried = false;
        choose(volume, batch);
        if (batch->count == 0 && (volume->reach != REACH_GONE || !outbox->changes.first)) {
            condition_wait(task, &outbox->work, retry_at);
        } else if (attempt(task, volume, batch) == 0) {
            pause_ms = FIRST_PAUSE_MS;
        } else {
            pause_until(task, outbox, clock_ms() + pause_ms);
            pause_ms = SMALLER(pause_ms * 2, (int64_t)LONGEST_PAUSE_MS);
        }
    }
    free(batch);
}
