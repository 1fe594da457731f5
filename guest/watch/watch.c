#include "guest/watch/watch.h"

#include "core/base/pack.h"
#include "core/link/session.h"
#include "guest/watch/activity.h"

struct sampler {
    struct activity activity;
    struct condition *heartbeat;
};

static void sample_on_heartbeats(struct task *task, void *argument)
{
    struct sampler *sampler = argument;
    do
        activity_sample(task, &sampler->activity);
    while (condition_wait(task, sampler->heartbeat, clock_ms() + SESSION_BEAT_OVERDUE_MS) !=
           -ECANCELED);
}

static int unpack_duration(const struct buf *message, int64_t *duration_ms, struct error *error)
{
    struct unpack in = unpack_start(message->data, message->length);
    *duration_ms = (int64_t)unpack_at_most(&in, INT64_MAX / 4);
    return unpack_done(&in) ? 0 : error_set(error, EINVAL, "a duration is malformed");
}

static int answer(struct task *task, struct activity *activity, struct channel *channel,
                  struct buf *message, struct error *error)
{
    int64_t interval_ms = 0;
    const int result = unpack_duration(message, &interval_ms, error);
    if (result < 0)
        return result;
    activity_sample(task, activity);
    buf_truncate(message, 0);
    pack_number(message, (uint64_t)activity_quiet_ms(task, activity, interval_ms));
    return channel_send(task, channel, message->data, message->length, CLOCK_NEVER, error);
}

int watch_serve(struct task *task, struct guest *guest, struct channel *channel,
                const struct buf *opening, struct error *error)
{
    (void)opening;
    struct sampler sampler = {
        {.work = guest->work, .root = guest->root, .runtime_dir = guest->runtime_dir},
        &guest->heartbeat};
    struct task_group *sampling = task_group_new(task_loop(task));
    task_group_spawn(sampling, sample_on_heartbeats, &sampler);
    struct buf message = {0};
    int result = 0;
    while (result == 0) {
        result = channel_receive(task, channel, &message, CLOCK_NEVER, error);
        if (result == 0)
            result = answer(task, &sampler.activity, channel, &message, error);
    }
    task_group_close(task, sampling);
    buf_free(&message);
    return result == -EPIPE ? 0 : result;
}

int watch_serve_hold(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)task;
    (void)channel;
    int64_t duration_ms = 0;
    const int result = unpack_duration(opening, &duration_ms, error);
    if (duration_ms > 0)
        work_hold(guest->work, duration_ms);
    work_note(guest->work);
    return result;
}
