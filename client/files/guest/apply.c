#include "client/files/guest/events.h"
#include "client/files/guest/old_guest.h"
#include "client/files/guest/upload.h"
#include "core/base/text.h"

struct applying {
    struct files_batch *batch;
    size_t doubted;  /* the operation whose body did not arrive as it should; else SIZE_MAX */
    uint32_t doubts; /* at the first its delta is dropped, at the second the endpoints too */
    bool is_for_older;
    bool is_unknown; /* the guest has no such service */
    enum message_outcome outcome;
    struct error local_failure;
};

static bool has_refusal(const struct files_batch *batch)
{
    return batch->tried > 0 && batch->results[batch->tried - 1].refusal != 0;
}

static int send_batch(struct task *task, const struct applying *applying, struct upload *upload,
                      struct error *error)
{
    const struct files_batch *batch = applying->batch;
    struct records *records = &upload->exchange->records;
    pack_number(&records->draft, batch->journal);
    pack_number(&records->draft, batch->machine);
    pack_number(&records->draft, files_batch_floor(batch));
    if (!applying->is_for_older)
        pack_number(&records->draft, batch->floor != 0);
    int result = records_put(task, records, error);
    for (size_t i = batch->tried; result == 0 && i < batch->count; i++) {
        struct file_operation operation = batch->operations[i];
        if (i == applying->doubted && !operation.is_ranged)
            operation.delta = (struct file_delta){0};
        const bool plainly = i == applying->doubted && applying->doubts > 1;
        result = upload_operation(task, upload, &operation, plainly, error);
    }
    if (result == -EPIPE)
        return 0; /* the guest has stopped early, and its answer says why */
    return result < 0 ? result : exchange_end_request(task, upload->exchange, error);
}

/* Sets `*events` to how many the guest had sent by the end. */
static int receive_results(struct task *task, struct applying *applying, struct upload *upload,
                           uint64_t *events, struct error *error)
{
    struct files_batch *batch = applying->batch;
    for (uint64_t reports = 0;;) {
        struct unpack in;
        int result = exchange_next(task, upload->exchange, &in, error);
        if (result < 0)
            return result;
        applying->outcome = (enum message_outcome)unpack_at_most(&in, OUTCOME_REPLACED);
        const bool is_complete = batch->tried == batch->count || has_refusal(batch);
        struct file_result one = {0};
        if (applying->outcome == OUTCOME_PROGRESS) {
            in.failed |= ++reports > upload->records + 1;
        } else if (applying->outcome == OUTCOME_RESULT) {
            one = message_unpack_result(&in);
            in.failed |= is_complete;
        } else {
            *events = unpack_number(&in);
            in.failed |= is_complete != (applying->outcome == OUTCOME_DONE);
        }
        result = exchange_check(&in, error);
        if (result < 0 || applying->outcome >= OUTCOME_DONE)
            return result;
        if (applying->outcome == OUTCOME_RESULT)
            batch->results[batch->tried++] = one;
    }
}

static int talk(struct task *task, struct exchange *exchange, void *context, struct error *error)
{
    struct applying *applying = context;
    struct files_batch *batch = applying->batch;
    struct guest_events *events = exchange->files->events;
    /* An earlier session was lost after its last result, and the observer has heard of a gap. */
    if (batch->count > 0 && (batch->tried == batch->count || has_refusal(batch))) {
        applying->outcome = OUTCOME_DONE;
        return 0;
    }
    const struct guest_events_mark mark =
        events ? guest_events_mark(events) : (struct guest_events_mark){0};
    struct upload upload = {
        .exchange = exchange, .progress = batch->progress, .is_for_older = applying->is_for_older};
    uint64_t count = 0;
    int result = send_batch(task, applying, &upload, error);
    if (result == 0)
        result = receive_results(task, applying, &upload, &count, error);
    upload_end(&upload);
    applying->local_failure = upload.local_failure;
    applying->is_unknown = result == -ENOSYS && batch->tried == 0;
    if (result == 0 && events)
        guest_events_await(task, events, mark, count);
    return result;
}

/* Small batches are what somebody waits for; the credit of a large one must span the path. */
static enum wire_priority priority_of(const struct files_batch *batch)
{
    uint64_t size = 0;
    for (size_t i = 0; i < batch->count; i++)
        size += file_operation_body_size(&batch->operations[i]);
    return size < MESSAGE_PIECE_SIZE ? WIRE_NORMAL : WIRE_BULK;
}

/* ENOSYS: the guest does not know the service. */
static int apply_by(struct task *task, struct guest_files *files, const struct access *access,
                    const char *service, struct files_batch *batch, struct error *error)
{
    struct applying applying = {.batch = batch,
                                .doubted = SIZE_MAX,
                                .is_for_older = text_equals(service, SERVICE_FILES_APPLY_FIRST)};
    for (batch->tried = 0;;) {
        const int result =
            exchange_run(task, files, access, service, priority_of(batch), talk, &applying, error);
        if (applying.is_unknown && !applying.is_for_older)
            return -ENOSYS;
        if (applying.local_failure.code != 0)
            return error_set(error, EIO, "%s", applying.local_failure.text);
        if (result < 0 || applying.outcome == OUTCOME_DONE)
            return result;
        const char *title = sandbox_title(files->sandbox);
        if (applying.outcome == OUTCOME_REPLACED && batch->machine != 0)
            return error_set(error, FILES_REPLACED, "%s is a new, empty machine", title);
        applying.doubts = applying.doubted == batch->tried ? applying.doubts + 1 : 1;
        applying.doubted = batch->tried;
        if (applying.doubts > 2)
            return error_set(error, EPROTO, "the guest of %s does not take a body", title);
    }
}

/* Without a floor the numbers rise, and the older service is right. */
static int apply_through_older(struct task *task, struct guest_files *files,
                               const struct access *access, struct files_batch *batch,
                               struct error *error)
{
    const char *service = SERVICE_FILES_APPLY_FIRST;
    if (batch->floor == 0)
        return apply_by(task, files, access, service, batch, error);
    struct files_batch empty = {.machine = batch->machine};
    int result = batch->machine != 0 ? apply_by(task, files, access, service, &empty, error) : 0;
    if (result == 0 && batch->count > 0)
        result = old_guest_apply(task, files, access, batch, error);
    empty.machine = 0;
    return result < 0 ? result : apply_by(task, files, access, service, &empty, error);
}

int guest_apply(struct task *task, void *self, const struct access *access,
                struct files_batch *batch, struct error *error)
{
    struct guest_files *files = self;
    if (!files->is_older) {
        const int result = apply_by(task, files, access, SERVICE_FILES_APPLY, batch, error);
        if (result != -ENOSYS)
            return result;
    }
    if (!files->is_older && batch->floor != 0)
        client_notice(sandbox_client(files->sandbox),
                      "%s has an older easel-gateway: saves are slower, and locks stay on this "
                      "computer, until you update it",
                      sandbox_title(files->sandbox));
    files->is_older |= batch->floor != 0;
    return apply_through_older(task, files, access, batch, error);
}
