#include "client/providers/e2b/deadline.h"

#include "client/providers/e2b/api.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/registry.h"

enum {
    LONGEST_RUN_SECONDS = 24 * 3600,
    FRAGILE_SECONDS = 3600,      /* for one that its deadline may destroy */
    LAST_CHANCE_MS = 150 * 1000, /* the watcher comes by at least every minute */
    HOLD_SLACK_MS = 5000,
};

enum on_timeout { ON_TIMEOUT_PAUSED, ON_TIMEOUT_DESTROYED, ON_TIMEOUT_UNKNOWN };

/* Not every server says. */
static enum on_timeout on_timeout_of(const struct sandbox *sandbox)
{
    const struct report *report = sandbox_report(sandbox);
    const cJSON *lifecycle = json_get(report->own, "lifecycle");
    if (json_text(lifecycle, "onTimeout"))
        return json_says(lifecycle, "onTimeout", "pause") ? ON_TIMEOUT_PAUSED
                                                          : ON_TIMEOUT_DESTROYED;
    if (json_get(report->own, "autoPause"))
        return json_is_true(report->own, "autoPause") ? ON_TIMEOUT_PAUSED : ON_TIMEOUT_DESTROYED;
    return *report->nonce ? ON_TIMEOUT_PAUSED : ON_TIMEOUT_UNKNOWN;
}

char *deadline_warning(const struct sandbox *sandbox)
{
    const enum on_timeout on_timeout = on_timeout_of(sandbox);
    if (on_timeout == ON_TIMEOUT_PAUSED || sandbox_state(sandbox) == SANDBOX_GONE)
        return NULL;
    return mem_format(
        "%sE2B will destroy it at its deadline, %s autoPause. easel puts that off only "
        "while it is connected: 'easel suspend' keeps the sandbox, and 'easel fork' "
        "makes a copy that is safe",
        sandbox_state(sandbox) == SANDBOX_RUNNING ? "" : "once it is woken, as a mount may do, ",
        on_timeout == ON_TIMEOUT_DESTROYED ? "since it was made without"
                                           : "unless it was made with");
}

int64_t deadline_seconds_for(int64_t idle_seconds)
{
    return idle_seconds > 0 ? SMALLER(idle_seconds, LONGEST_RUN_SECONDS) : LONGEST_RUN_SECONDS;
}

static int64_t own_seconds(const struct sandbox *sandbox)
{
    const int64_t seconds = deadline_seconds_for(sandbox_report(sandbox)->idle_seconds);
    return on_timeout_of(sandbox) == ON_TIMEOUT_PAUSED ? seconds : LARGER(seconds, FRAGILE_SECONDS);
}

static int64_t wanted_seconds(const struct sandbox *sandbox)
{
    const int64_t held = (hold_end(sandbox) - clock_wall_ms() + 999) / 1000;
    return LARGER(own_seconds(sandbox), SMALLER(held, LONGEST_RUN_SECONDS));
}

static int64_t left_ms(const struct sandbox *sandbox)
{
    return sandbox_report(sandbox)->deadline - clock_ms();
}

static int64_t time_of(const struct sandbox *sandbox, const char *key)
{
    return json_time(sandbox_report(sandbox)->own, key);
}

/* Past the plan's longest run, the service stops short without a word. */
static int set_deadline(struct task *task, struct sandbox *sandbox, int64_t seconds,
                        struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddNumberToObject(body, "timeout", (double)SMALLER(seconds, LONGEST_RUN_SECONDS));
    struct call call = {.method = "POST",
                        .sandbox = sandbox,
                        .path = "/timeout",
                        .json = body,
                        .repeatable = true,
                        .budget = BUDGET_VITAL};
    const int result = api_send(task, sandbox_provider(sandbox), &call, error);
    cJSON_Delete(body);
    if (result < 0 && result != -ENOENT) /* that is also the answer for one that is paused */
        return error_prefix(error, result, "cannot move the deadline of %s",
                            sandbox_title(sandbox));
    return gate_look(task, sandbox, error);
}

static bool is_run_ending(const struct sandbox *sandbox, int64_t earlier_end, int64_t wanted_ms)
{
    const int64_t end = time_of(sandbox, "endAt");
    const int64_t margin =
        SMALLER(SMALLER(wanted_ms, end - time_of(sandbox, "startedAt")) / 2, LAST_CHANCE_MS);
    return sandbox_state(sandbox) == SANDBOX_RUNNING && end > 0 && end <= earlier_end &&
           left_ms(sandbox) < margin;
}

/* Only a pause starts a new run. It comes early, since the deadline might destroy the sandbox. */
static int start_new_run(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "the end of E2B's longest run"};
    client_log(sandbox_client(sandbox), "%s is at the end of its longest run",
               sandbox_title(sandbox));
    const int result = gate_suspend(task, sandbox, error);
    return result < 0 ? result : gate_pass(task, sandbox, &access, error);
}

int deadline_renew(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const int64_t wanted = wanted_seconds(sandbox);
    const int64_t end = time_of(sandbox, "endAt");
    if (sandbox_state(sandbox) != SANDBOX_RUNNING || left_ms(sandbox) > wanted * 900)
        return 0;
    const int result = set_deadline(task, sandbox, wanted, error);
    if (result < 0 || !is_run_ending(sandbox, end, wanted * 1000))
        return result;
    return start_new_run(task, sandbox, error);
}

static void keep_awake(struct task *task, struct sandbox *sandbox)
{
    if (gate_look(task, sandbox, NULL) == 0)
        deadline_renew(task, sandbox, NULL);
}

int deadline_hold(struct task *task, struct sandbox *sandbox, int64_t *milliseconds,
                  struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel hold"};
    const int64_t end = clock_ms() + *milliseconds;
    int result = gate_look(task, sandbox, error);
    if (result == 0 && *milliseconds > 0)
        result = gate_pass(task, sandbox, &access, error);
    if (result < 0 || sandbox_state(sandbox) != SANDBOX_RUNNING)
        return result;
    int64_t seconds = LARGER((*milliseconds + 999) / 1000, own_seconds(sandbox));
    if (on_timeout_of(sandbox) != ON_TIMEOUT_PAUSED)
        seconds = LARGER(seconds, left_ms(sandbox) / 1000 + 1);
    result = set_deadline(task, sandbox, seconds, error);
    const int64_t deadline = sandbox_report(sandbox)->deadline;
    if (result == 0 && deadline > 0 && deadline < end - HOLD_SLACK_MS) {
        *milliseconds = LARGER(left_ms(sandbox), 1);
        client_notice(
            sandbox_client(sandbox),
            "%s: your E2B plan allows no longer run; only a connected easel can start another",
            sandbox_title(sandbox));
    }
    return result;
}

static int pause_sandbox(struct task *task, struct sandbox *sandbox, struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    struct call call = {.method = "POST",
                        .sandbox = sandbox,
                        .path = "/pause",
                        .json = body,
                        .budget = BUDGET_VITAL};
    const int result = api_send(task, sandbox_provider(sandbox), &call, error);
    cJSON_Delete(body);
    registry_doubt(sandbox);
    return result == -ENOENT ? SANDBOX_UNREACHABLE : result;
}

static int resume(struct task *task, struct sandbox *sandbox, struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    char *path = mem_format("/sandboxes/%s/connect", sandbox_id(sandbox));
    struct call call = {.path = path, .repeatable = true, .budget = BUDGET_VITAL};
    const int result =
        api_start_run(task, sandbox_provider(sandbox), &call, body, wanted_seconds(sandbox), error);
    cJSON_Delete(call.reply);
    free(path);
    cJSON_Delete(body);
    registry_doubt(sandbox);
    return result == -ENOENT ? SANDBOX_UNREACHABLE : result;
}

const struct kind_sleeping e2b_sleeping = {
    .suspend = pause_sandbox, .resume = resume, .keep_awake = keep_awake};
