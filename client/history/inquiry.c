#include "client/history/inquiry.h"

#include "client/base/texts.h"
#include "client/link/link.h"
#include "core/link/records.h"

static int open_channel(struct task *task, const struct inquiry *inquiry, struct records *records,
                        struct error *error)
{
    const struct provider_settings *settings = sandbox_settings(inquiry->sandbox);
    if (!settings->undo)
        return error_set(error, ENOTSUP, "the history is off: provider %s has 'undo = off'",
                         settings->name);
    const struct access access = {ACCESS_WAKES, inquiry->reason};
    const int result = link_open(task, link_of(inquiry->sandbox), &access, SERVICE_HISTORY,
                                 WIRE_BULK, NULL, &records->channel, error);
    records->timeout_ms = settings->timeout_ms;
    return result == -ENOTSUP ? error_prefix(error, result, "the history needs the guest") : result;
}

static int send_request(struct task *task, const struct inquiry *inquiry, struct records *records,
                        struct error *error)
{
    timeline_pack_request(&records->draft, &inquiry->request);
    if (inquiry->request.paths.count > TIMELINE_FILTER_MAX ||
        records->draft.length > RECORDS_RECORD_MAX)
        return error_set(error, E2BIG, "name at most %d paths, or their directories",
                         TIMELINE_FILTER_MAX);
    int result = records_put(task, records, error);
    const struct buf *targets = inquiry->targets;
    struct unpack in = unpack_start(targets ? targets->data : NULL, targets ? targets->length : 0);
    while (result == 0 && in.left > 0) {
        size_t length = 0;
        const uint8_t *record = unpack_bytes(&in, &length);
        buf_append(&records->draft, record, length);
        result = records_put(task, records, error);
    }
    pack_number(&records->draft, TIMELINE_END);
    if (result == 0)
        result = records_put(task, records, error);
    if (result == 0)
        result = records_flush(task, records, error);
    channel_finish(records->channel);
    return result;
}

static int blame_sandbox(const struct inquiry *inquiry, int result, struct error *error)
{
    if (result == -ENOSYS)
        error_format(error, result, "its guest is too old to keep a history; update the gateway");
    else if (result == -EPIPE)
        error_format(error, result, "its account of the history is cut short");
    return error_prefix(error, result, "%s", sandbox_title(inquiry->sandbox));
}

int inquiry_run(struct task *task, const struct inquiry *inquiry, struct reply *reply,
                struct error *error)
{
    struct records records = {0};
    int result = open_channel(task, inquiry, &records, error);
    if (result == 0)
        result = send_request(task, inquiry, &records, error);
    /* Why it has hung up is in its reply. */
    result = result == -EPIPE && records.channel ? 0 : result;
    while (result >= 0 && result != REPLY_HAS_ENDED) {
        struct unpack record;
        result = records_next(task, &records, &record, error);
        if (result == 0)
            result = reply_take(reply, &record, error);
        if (result == REPLY_HAS_DELTA &&
            (reply->delta.contents || inquiry->request.question == TIMELINE_DIFF))
            texts_start();
        if (result < 0)
            result = blame_sandbox(inquiry, result, error);
        else if (result == REPLY_HAS_DELTA && inquiry->take)
            result = inquiry->take(task, inquiry->context, &reply->delta, error);
    }
    channel_close(records.channel);
    records_free(&records);
    return SMALLER(result, 0);
}
