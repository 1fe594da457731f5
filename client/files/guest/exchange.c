#include "client/files/guest/events.h"
#include "client/files/guest/guest.h"

enum { ATTEMPTS = 3 };

int exchange_open(struct task *task, struct guest_files *files, const struct access *access,
                  const char *service, enum wire_priority priority, struct exchange *exchange,
                  struct error *error)
{
    *exchange = (struct exchange){.files = files, .access = access};
    exchange->records.timeout_ms = sandbox_settings(files->sandbox)->timeout_ms;
    int result = link_await(task, files->link, access, error);
    if (result == 0 && files->events)
        guest_events_subscribe(task, files->events);
    struct buf opening = {0};
    pack_number(&opening, DIALECT_RELATIVE);
    if (result == 0)
        result = link_open(task, files->link, access, service, priority, &opening,
                           &exchange->records.channel, error);
    buf_free(&opening);
    if (result == 0)
        channel_set_outage_limit(exchange->records.channel, 0);
    return result;
}

void exchange_close(struct exchange *exchange)
{
    channel_close(exchange->records.channel);
    records_free(&exchange->records);
    *exchange = (struct exchange){0};
}

/* The guest chooses the code with which it fails a channel, so only the link's state is believed.
 */
int exchange_explain(const struct guest_files *files, int code, struct error *error)
{
    const enum link_state state = link_state(files->link);
    if (code == -ECANCELED || code == FILES_REPLACED ||
        (sandbox_is_trouble(code) && state != LINK_UP))
        return code;
    const bool is_unsure =
        code == SANDBOX_UNSURE || code == -ECONNRESET || sandbox_is_trouble(code);
    const int known = is_unsure ? SANDBOX_UNSURE : code == -EPROTO ? -EPROTO : -EIO;
    return error_prefix(error, known, "%s", sandbox_title(files->sandbox));
}

int exchange_run(struct task *task, struct guest_files *files, const struct access *access,
                 const char *service, enum wire_priority priority, exchange_fn *talk, void *context,
                 struct error *error)
{
    for (int attempt = 1;; attempt++) {
        struct exchange exchange;
        int result = exchange_open(task, files, access, service, priority, &exchange, error);
        if (result < 0)
            return result;
        result = talk(task, &exchange, context, error);
        exchange_close(&exchange);
        const bool should_wake = result == FILES_ASLEEP && access->intent == ACCESS_WAKES;
        if (result == 0 || attempt == ATTEMPTS || !(result == -ECONNRESET || should_wake))
            return result < 0 ? exchange_explain(files, result, error) : 0;
    }
}

/* A guest that has closed the channel already has left a reply, or a reason, to be read. */
int exchange_end_request(struct task *task, struct exchange *exchange, struct error *error)
{
    struct records *records = &exchange->records;
    int result = records->draft.length > 0 ? records_put(task, records, error) : 0;
    if (result == 0)
        result = records_flush(task, records, error);
    channel_finish(records->channel);
    return result == -EPIPE ? 0 : result;
}

int exchange_next(struct task *task, struct exchange *exchange, struct unpack *record,
                  struct error *error)
{
    const int result = records_next(task, &exchange->records, record, error);
    return result == -EPIPE ? error_set(error, EPROTO, "the guest's answer is cut short") : result;
}

int exchange_check(const struct unpack *record, struct error *error)
{
    if (unpack_done(record))
        return 0;
    return error_set(error, EPROTO, "the guest's answer is malformed or over a limit");
}

bool exchange_has_endpoints(const struct exchange *exchange)
{
    return provider_can(sandbox_provider(exchange->files->sandbox), PROVIDER_ENDPOINTS);
}
