/* A batch of operations, each run as it arrives and at most once. */
#include "guest/files/body.h"
#include "guest/files/call.h"
#include "guest/files/expiry.h"
#include "guest/files/kept.h"
#include "guest/files/notifier.h"
#include "guest/files/openers.h"
#include "guest/files/receipts.h"
#include "guest/files/services.h"
#include "guest/files/step.h"
#include "guest/history_ipc/attribution.h"
#include "guest/work.h"

enum {
    PROGRESS_MS = 500,
    BUSY_MS = 5, /* after which keys, and a save in the other lane, get a turn */
};

struct batch {
    struct call *call;
    uint64_t journal;
    struct receipts *receipts;
    struct openers openers;
    struct attribution attribution;
    bool judges_symlinks;
    enum message_outcome outcome;
    bool has_stopped;
    bool has_kept;
    int64_t reported_at;
    int64_t rested_at;
};

/* A long batch on a slow link must not look stuck. */
static int next_record(struct task *task, struct batch *batch, struct unpack *in,
                       struct error *error)
{
    struct records *records = &batch->call->records;
    work_note(batch->call->guest->work);
    if (clock_ms() - batch->reported_at >= PROGRESS_MS) {
        pack_number(&records->draft, OUTCOME_PROGRESS);
        records_post(records);
        records_post_rest(records);
        batch->reported_at = clock_ms();
    }
    const bool is_due = clock_ms() - batch->rested_at >= BUSY_MS;
    if (is_due || !records_has_more(records))
        receipts_rest(batch->receipts);
    if (is_due) {
        task_yield(task);
        batch->rested_at = clock_ms();
    }
    return records_next(task, records, in, error);
}

/* With no `body` the pieces are passed over. `*stored` is as body_finish gives it. */
static int receive_body(struct task *task, struct batch *batch, struct body *body, int *stored,
                        struct error *error)
{
    for (;;) {
        struct unpack in;
        int result = next_record(task, batch, &in, error);
        if (result < 0)
            return result == -EPIPE ? error_set(error, EINVAL, "a body is cut short") : result;
        const enum message_piece kind = (enum message_piece)unpack_at_most(&in, PIECE_HOLE);
        if (kind == PIECE_END) {
            const uint64_t hash = unpack_number(&in);
            *stored = body ? body_finish(task, body, hash) : 0;
            return call_check(&in, error);
        }
        if (!body)
            continue;
        body_add(task, body, kind, &in);
        result = call_check(&in, error);
        if (result < 0)
            return result;
    }
}

/* Returns whether the operation is settled, and then gives the step its result. */
static bool consult_receipts(struct step *step)
{
    const struct receipt receipt = receipts_find(step->receipts, step->operation->number);
    if (receipt.kind == RECEIPT_DONE)
        step->result.kept = (enum file_kept)SMALLER(receipt.kept, (uint64_t)KEPT_CONFLICT);
    else if (receipt.kind == RECEIPT_WITHDRAWN)
        step->result.refusal = ECANCELED;
    else
        step->intent = receipt;
    return receipt.kind == RECEIPT_DONE || receipt.kind == RECEIPT_WITHDRAWN;
}

static void run_and_record(struct task *task, struct batch *batch, struct step *step)
{
    const struct file_operation *operation = step->operation;
    attribution_claim(task, &batch->attribution, operation, batch->call->records.unread);
    step_run(task, step);
    if (step->result.refusal == 0)
        receipts_add(step->receipts, operation->number,
                     (struct receipt){.kind = RECEIPT_DONE, .kept = step->result.kept});
    else if (operation->kind == FILE_WITHDRAW)
        receipts_add(step->receipts, operation->number,
                     (struct receipt){.kind = RECEIPT_WITHDRAWN});
}

/* An operation that has begun is finished, also when the session ends under it. */
static int run_once(struct task *task, struct batch *batch, struct step *step, int stored)
{
    if (receipts_claim(task, step->receipts, step->operation->number) < 0)
        return -ECANCELED;
    task_shield(task);
    const bool is_settled = consult_receipts(step);
    if (!is_settled && stored < 0)
        step->result.refusal = -stored;
    else if (!is_settled)
        run_and_record(task, batch, step);
    attribution_release(task, &batch->attribution);
    task_unshield(task);
    receipts_release(step->receipts, step->operation->number);
    return 0;
}

static void report(struct batch *batch, struct step *step)
{
    if (step->result.refusal == ECANCELED)
        step->result.kept = kept_kind(step->guest, step->name);
    struct records *records = &batch->call->records;
    pack_number(&records->draft, OUTCOME_RESULT);
    message_pack_result(&records->draft, &step->result);
    records_post(records);
    batch->has_stopped = step->result.refusal != 0;
    batch->has_kept |= step->result.kept != KEPT_NOTHING;
}

static int apply_one(struct task *task, struct batch *batch, const struct file_operation *operation,
                     struct error *error)
{
    char *name = message_kept_name(batch->journal, operation->number);
    struct step step = {.guest = batch->call->guest,
                        .root = batch->call->root,
                        .operation = operation,
                        .name = name,
                        .receipts = batch->receipts,
                        .openers = &batch->openers,
                        .judges_symlinks = batch->judges_symlinks};
    expiry_make_space(task, step.guest, 0, name);
    bool is_settled = false;
    int stored = 0;
    int result = 0;
    if (file_operation_has_body(operation)) {
        is_settled = consult_receipts(&step);
        step.body = is_settled ? NULL : body_begin(&step);
        result = receive_body(task, batch, step.body, &stored, error);
    }
    if (result == 0 && stored == -ESTALE) {
        batch->outcome = OUTCOME_STALE_BODY;
        batch->has_stopped = true;
    } else if (result == 0 && (stored == -ECANCELED ||
                               (!is_settled && run_once(task, batch, &step, stored) < 0))) {
        result = error_set(error, ECANCELED, "interrupted");
    } else if (result == 0) {
        report(batch, &step);
    }
    body_free(step.body);
    free(name);
    return result;
}

static int apply_all(struct task *task, struct batch *batch, struct error *error)
{
    int result = 0;
    while (result == 0 && !batch->has_stopped) {
        struct unpack in;
        result = next_record(task, batch, &in, error);
        if (result < 0)
            return result == -EPIPE ? 0 : result;
        struct file_operation operation = message_unpack_operation(&in);
        result = call_check(&in, error);
        if (result == 0)
            result = apply_one(task, batch, &operation, error);
        message_free_operation(&operation);
    }
    return result;
}

/* The client hears the echoes of a batch while it still knows them for its own. */
static void conclude(const struct batch *batch)
{
    struct notifier *notifier = batch->call->guest->notifier;
    struct records *records = &batch->call->records;
    if (notifier)
        notifier_catch_up(notifier);
    pack_number(&records->draft, batch->outcome);
    pack_number(&records->draft, notifier ? notifier_count(notifier) : 0);
    records_post(records);
    records_post_rest(records);
}

static int apply(struct task *task, struct call *call, struct error *error)
{
    struct batch batch = {.call = call, .outcome = OUTCOME_DONE, .reported_at = clock_ms()};
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    batch.journal = unpack_number(&in);
    const uint64_t machine = unpack_number(&in);
    const uint64_t floor = unpack_number(&in);
    batch.judges_symlinks = in.left > 0 && unpack_at_most(&in, 1);
    result = call_check(&in, error);
    if (result < 0)
        return result;
    batch.receipts = receipts_open(call->guest, batch.journal);
    attribution_open(task, call->guest, &batch.attribution);
    if (machine != 0 && machine != call->guest->machine)
        batch.outcome = OUTCOME_REPLACED;
    else if (receipts_raise_floor(task, batch.receipts, floor) < 0)
        result = error_set(error, ECANCELED, "interrupted");
    else
        result = apply_all(task, &batch, error);
    attribution_close(task, &batch.attribution);
    if (result == 0)
        conclude(&batch);
    receipts_close(batch.receipts);
    openers_free(&batch.openers);
    if (batch.has_kept)
        expiry_run(task, call->guest);
    return result;
}

int files_serve_apply(struct task *task, struct guest *guest, struct channel *channel,
                      const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, apply, error);
}
