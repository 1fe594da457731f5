#include "core/link/records.h"

#include "core/wire/bundle.h"

#include <assert.h>

enum { BUNDLE_FULL = 256 * 1024 };

void records_free(struct records *records)
{
    buf_free(&records->draft);
    buf_free(&records->unsent);
    buf_free(&records->received);
}

static int64_t deadline_of(const struct records *records)
{
    return records->timeout_ms == CLOCK_NEVER ? CLOCK_NEVER : clock_ms() + records->timeout_ms;
}

/* Returns whether the bundle is full. */
static bool add_draft(struct records *records)
{
    assert(records->draft.length <= RECORDS_RECORD_MAX);
    pack_bytes(&records->unsent, records->draft.data, records->draft.length);
    buf_truncate(&records->draft, 0);
    return records->unsent.length >= BUNDLE_FULL;
}

static struct buf seal(struct records *records)
{
    struct buf message = {0};
    bundle_seal(&records->unsent, &message);
    buf_truncate(&records->unsent, 0);
    return message;
}

struct sealing {
    struct buf records;
    struct buf message;
};

static void seal_apart(void *argument)
{
    struct sealing *sealing = argument;
    bundle_seal(&sealing->records, &sealing->message);
}

/* A full one takes a millisecond, in which the loop has keys or a program's writes to serve. */
static struct buf seal_off_the_loop(struct task *task, struct records *records)
{
    struct sealing sealing = {.records = records->unsent};
    records->unsent = (struct buf){0};
    task_offload(task, seal_apart, &sealing);
    buf_free(&sealing.records);
    return sealing.message;
}

int records_flush(struct task *task, struct records *records, struct error *error)
{
    if (records->unsent.length == 0)
        return 0;
    struct buf message =
        records->unsent.length < BUNDLE_FULL ? seal(records) : seal_off_the_loop(task, records);
    const int result = channel_send(task, records->channel, message.data, message.length,
                                    deadline_of(records), error);
    buf_free(&message);
    return result;
}

/* Between bundles the loop gets a turn, so the first is on its way while the next is made. */
static int give_way(struct task *task, struct error *error)
{
    return task_yield(task) < 0 ? error_set(error, ECANCELED, "interrupted") : 0;
}

int records_put(struct task *task, struct records *records, struct error *error)
{
    if (!add_draft(records))
        return 0;
    const int result = records_flush(task, records, error);
    return result < 0 ? result : give_way(task, error);
}

void records_post_rest(struct records *records)
{
    if (records->unsent.length == 0)
        return;
    struct buf message = seal(records);
    channel_post(records->channel, message.data, message.length);
    buf_free(&message);
}

void records_post(struct records *records)
{
    if (add_draft(records))
        records_post_rest(records);
}

static int receive_bundle(struct task *task, struct records *records, struct error *error)
{
    struct buf message = {0};
    const bool is_backlog = records->received.length > 0 && channel_is_readable(records->channel);
    int result = is_backlog ? give_way(task, error) : 0;
    if (result == 0)
        result = channel_receive(task, records->channel, &message, deadline_of(records), error);
    if (result == 0)
        result = bundle_open(&message, &records->received, error);
    if (result == 0)
        records->unread = unpack_start(records->received.data, records->received.length);
    buf_free(&message);
    return result;
}

int records_next(struct task *task, struct records *records, struct unpack *record,
                 struct error *error)
{
    const int result = records_has_more(records) ? 0 : receive_bundle(task, records, error);
    if (result < 0)
        return result;
    return records_take(&records->unread, record)
               ? 0
               : error_set(error, EPROTO, "a record is cut short");
}

bool records_take(struct unpack *unread, struct unpack *record)
{
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(unread, &length);
    *record = unpack_start(bytes, length);
    return !unread->failed;
}

bool records_has_more(const struct records *records)
{
    return records->unread.left > 0;
}
