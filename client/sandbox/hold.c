#include "client/sandbox/hold.h"

#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/record.h"

enum { RETRY_MS = 60000 };

/* In the record as "hold". The intervals are in seconds, and 0 where the policy was left alone. */
struct hold {
    int64_t end;
    int64_t own_interval;
    int64_t held_interval;
};

static struct hold read_hold(const struct sandbox *sandbox)
{
    cJSON *record = NULL;
    record_load(sandbox, &record, NULL);
    const cJSON *stored = json_get(record, "hold");
    const struct hold hold = {json_integer(stored, "end", 0),
                              json_integer(stored, "own_interval", 0),
                              json_integer(stored, "held_interval", 0)};
    cJSON_Delete(record);
    return hold;
}

static int write_hold(struct task *task, struct sandbox *sandbox, struct hold hold,
                      struct error *error)
{
    cJSON *stored = cJSON_CreateObject();
    cJSON_AddNumberToObject(stored, "end", (double)hold.end);
    cJSON_AddNumberToObject(stored, "own_interval", (double)hold.own_interval);
    cJSON_AddNumberToObject(stored, "held_interval", (double)hold.held_interval);
    return record_set(task, sandbox, "hold", stored, error);
}

/* An interval other than the one that the hold set is somebody's later choice, and stands. */
static int64_t own_interval(const struct sandbox *sandbox, struct hold hold)
{
    const int64_t reported = sandbox->report.idle_seconds;
    return hold.held_interval > 0 && reported == hold.held_interval ? hold.own_interval : reported;
}

static int send_interval(struct task *task, struct sandbox *sandbox, int64_t seconds,
                         struct error *error)
{
    if (seconds == sandbox->report.idle_seconds)
        return 0;
    const int result = sandbox_kind(sandbox)->sleeping->set_idle(task, sandbox, seconds, error);
    if (result < 0)
        return error_prefix(error, result, "%s: cannot change its auto-suspend interval",
                            sandbox_title(sandbox));
    return sandbox->heard_at ? 0 : gate_look(task, sandbox, error);
}

int64_t hold_own_interval_ms(const struct sandbox *sandbox)
{
    return own_interval(sandbox, read_hold(sandbox)) * 1000;
}

int64_t hold_end(const struct sandbox *sandbox)
{
    const int64_t end = read_hold(sandbox).end;
    return end > clock_wall_ms() ? end : 0;
}

static int hold_by_interval(struct task *task, struct sandbox *sandbox, int64_t milliseconds,
                            struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel hold"};
    int result = gate_look(task, sandbox, error);
    if (result == 0 && milliseconds > 0)
        result = gate_pass(task, sandbox, &access, error);
    if (result < 0)
        return result;
    const int64_t own = own_interval(sandbox, read_hold(sandbox));
    const struct hold hold = {clock_wall_ms() + milliseconds, own,
                              own > 0 ? LARGER(own, (milliseconds + 999) / 1000) : 0};
    /* An earlier hold's interval goes first: the record can recognise only one. */
    result = send_interval(task, sandbox, own, error);
    if (result == 0)
        result = write_hold(task, sandbox, hold, error);
    return result < 0 ? result : send_interval(task, sandbox, hold.held_interval, error);
}

int hold_set(struct task *task, struct sandbox *sandbox, int64_t *milliseconds, struct error *error)
{
    const struct provider_kind *kind = sandbox_kind(sandbox);
    const int64_t end = clock_wall_ms() + *milliseconds;
    const int result = kind->hold ? kind->hold(task, sandbox, milliseconds, error)
                                  : provider_require(sandbox->provider, PROVIDER_SUSPEND, error);
    if (result < 0)
        return result;
    return kind->hold ? write_hold(task, sandbox, (struct hold){.end = end}, error)
                      : hold_by_interval(task, sandbox, *milliseconds, error);
}

static bool has_ended(struct hold hold)
{
    return hold.end != 0 && hold.end <= clock_wall_ms();
}

void hold_expire(struct task *task, struct sandbox *sandbox)
{
    const struct hold hold = read_hold(sandbox);
    /* The service may refuse while it sleeps, which must not delay the try after waking. */
    const bool is_running = sandbox_state(sandbox) == SANDBOX_RUNNING;
    if (!has_ended(hold) || clock_ms() < sandbox->hold_retry_at[is_running])
        return;
    int result = gate_look(task, sandbox, NULL);
    if (result == 0 && read_hold(sandbox).end == hold.end)
        result = send_interval(task, sandbox, own_interval(sandbox, hold), NULL);
    if (result == 0 && read_hold(sandbox).end == hold.end)
        result = record_set(task, sandbox, "hold", NULL, NULL);
    sandbox->hold_retry_at[is_running] = result < 0 ? clock_ms() + RETRY_MS : 0;
}

void hold_learn_interval(struct task *task, struct sandbox *sandbox)
{
    if (!sandbox->report.tells_idle && !sandbox->report.is_whole)
        gate_look(task, sandbox, NULL);
}
