/* A lock in the sandbox lasts as long as its channel. */
#include "client/files/guest/events.h"
#include "client/files/guest/guest.h"

struct files_lock {
    struct channel *channel;
};

struct locking {
    const char *path;
    struct files_lock_answer *answer;
};

static int talk(struct task *task, struct exchange *exchange, void *context, struct error *error)
{
    const struct locking *locking = context;
    struct files_lock_answer *answer = locking->answer;
    struct guest_events *events = exchange->files->events;
    const struct guest_events_mark mark =
        events ? guest_events_mark(events) : (struct guest_events_mark){0};
    pack_text(&exchange->records.draft, locking->path);
    struct unpack in;
    int result = exchange_end_request(task, exchange, error);
    if (result == 0)
        result = exchange_next(task, exchange, &in, error);
    if (result == -ENOSYS) {
        answer->refusal = ENOTSUP;
        return 0;
    }
    if (result < 0)
        return result;
    answer->refusal = message_unpack_refusal(&in);
    answer->entry = message_unpack_entry(&in);
    message_free_entry(&answer->entry);
    const uint64_t count = unpack_number(&in);
    result = exchange_check(&in, error);
    if (result < 0 || answer->refusal != 0)
        return result;
    if (events)
        guest_events_await(task, events, mark, count);
    answer->lock = MEM_NEW(struct files_lock);
    answer->lock->channel = exchange->records.channel;
    exchange->records.channel = NULL;
    return 0;
}

int guest_lock(struct task *task, void *self, const struct access *access, const char *path,
               struct files_lock_answer *answer, struct error *error)
{
    return exchange_run(task, self, access, SERVICE_FILES_LOCK, WIRE_NORMAL, talk,
                        &(struct locking){path, answer}, error);
}

bool files_lock_is_held(const struct files_lock *lock)
{
    return !channel_has_ended(lock->channel);
}

void files_unlock(struct files_lock *lock)
{
    if (lock)
        channel_close(lock->channel);
    free(lock);
}
