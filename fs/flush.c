#include "fs/flush.h"

#include "fs/driver/freshness.h"
#include "fs/driver/grace.h"
#include "fs/driver/lifecycle.h"
#include "fs/driver/outbox.h"
#include "fs/driver/writer.h"
#include "fs/kernel/replay.h"
#include "fs/model/check.h"
#include "fs/model/settle.h"

enum {
    RELEASE_WAIT_MS = 200,
    RELEASE_LOOK_MS = 5,
    OUTAGE_MS = 10000,
    LOOK_MS = 250,
    CATCH_UP_MS = 4000,
    CHECKED_WEIGHT = 4 << 20, /* about 10,000 names */
};

static bool any_closing(const struct top *top)
{
    bool closing = false;
    for (size_t i = 0; i < top->count; i++)
        closing |= writer_any_closing(top->volumes[i]);
    return closing;
}

/* The kernel sends a release after close has returned, and later still behind other requests. */
static void await_releases(struct task *task, struct kernel *kernel, const struct top *top)
{
    const int64_t deadline = clock_ms() + RELEASE_WAIT_MS;
    do
        kernel_drain(kernel);
    while (any_closing(top) && clock_ms() < deadline && task_sleep(task, RELEASE_LOOK_MS) == 0);
}

static int fail_pending(const struct volume *volume, const char *why, struct error *error)
{
    return error_set(error, EIO, "%s; changes waiting in the journal: %zu", why,
                     pending_count(&volume->model));
}

/* An outage ends the wait with the first attempt that fails after it has lasted a while. */
static int await_volume(struct task *task, struct volume *volume, int64_t began, int64_t deadline,
                        struct error *error)
{
    const uint64_t order = volume_tick(volume);
    const int64_t outage =
        SMALLER(sandbox_settings(volume->sandbox)->timeout_ms, (int64_t)OUTAGE_MS);
    uint64_t troubled = volume->troubled;
    while (pending_is_sending(&volume->model, order)) {
        if (clock_ms() - LARGER(began, volume->outbox->advanced_ms) < outage)
            troubled = volume->troubled;
        else if (volume->troubled > troubled && volume->trouble.code)
            return fail_pending(volume, volume->trouble.text, error);
        else if (volume->local_problem.code &&
                 (volume->outbox->stuck || volume->model.pending->collecting.first))
            return fail_pending(volume, volume->local_problem.text, error);
        if (clock_ms() >= deadline ||
            condition_wait(task, &volume->progress, clock_ms() + LOOK_MS) == -ECANCELED)
            return fail_pending(volume, sandbox_title(volume->sandbox), error);
    }
    /* The endpoints do not say what a change has met, such as a mode that a save has kept. */
    freshness_expire(volume);
    return 0;
}

/* A fault of the model is a bug, which the log should show before it has done harm. */
static void check_invariants(const struct volume *volume)
{
    char *fault = volume->model.tree.weight < CHECKED_WEIGHT ? check_model(&volume->model) : NULL;
    if (fault)
        client_notice(sandbox_client(volume->sandbox), "%s: an invariant is broken: %s",
                      sandbox_title(volume->sandbox), fault);
    free(fault);
}

static int judge(struct volume *volume, bool give_up, struct error *error)
{
    int result = 0;
    if (give_up && volume_is_active(volume) && settle_give_up_many(&volume->model, false) == 0)
        outbox_hurry(volume);
    if (outbox_problem(volume))
        result = error_set(error, EIO, "%s", outbox_problem(volume));
    if (result == 0 && volume->local_problem.code) {
        result = error_from(error, &volume->local_problem);
        if (volume_is_active(volume) || volume->connectivity == CONNECTIVITY_GONE)
            volume->local_problem.code = 0;
    }
    return result;
}

int flush_all(struct task *task, struct kernel *kernel, struct top *top, bool give_up,
              int64_t deadline, struct error *error)
{
    await_releases(task, kernel, top);
    const int64_t began = clock_ms();
    for (size_t i = 0; i < top->count; i++) {
        if (volume_is_active(top->volumes[i])) {
            writer_any_stuck(top->volumes[i]);
            outbox_retry(top->volumes[i], true);
        }
    }
    int first = 0;
    for (size_t i = 0; i < top->count; i++) {
        struct volume *volume = top->volumes[i];
        struct error *wanted = first == 0 ? error : NULL;
        int result =
            volume_is_active(volume) ? await_volume(task, volume, began, deadline, wanted) : 0;
        if (result == 0)
            result = judge(volume, give_up, wanted);
        check_invariants(volume);
        first = first ? first : result;
    }
    return first;
}

void flush_start_catching_up(struct top *top)
{
    for (size_t i = 0; i < top->count; i++)
        if (volume_is_active(top->volumes[i]))
            volume_catch_up(top->volumes[i]);
}

void flush_await_catching_up(struct task *task, const struct top *top)
{
    const int64_t deadline = clock_ms() + CATCH_UP_MS;
    for (size_t i = 0; i < top->count; i++) {
        struct volume *volume = top->volumes[i];
        volume->audits_awaited++;
        condition_signal(&volume->auditing);
        while (volume_is_catching_up(volume) &&
               condition_wait(task, &volume->progress, deadline) == 0)
            continue;
        volume->audits_awaited--;
        grace_end_all(volume);
        const uint64_t caught_up = volume_tick(volume);
        while (replay_has_old_names(volume, caught_up) &&
               condition_wait(task, &volume->progress, deadline) == 0)
            continue;
    }
}
