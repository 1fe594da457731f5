#include "client/sandbox/gate.h"

#include "client/sandbox/declared.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/news.h"
#include "client/sandbox/registry.h"
#include "client/sandbox/transition.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/lock.h"

enum {
    STILL_ASLEEP_MS = 1000, /* for so long, a quiet access does not ask again */
    FRESH_MS = 1000,
    FAIL_AT_ONCE_MS = 3000,
    POLICY_TRUSTED_MS = 2000,
    MISMATCH_TRUSTED_MS = 500,
    CONFIRM_AFTER_MS = 300,
    POLLED_SINGLY_MAX = 2, /* a listing takes up to two requests */
};

static int check_unlisted(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct reports reports = {0};
    int result = sandbox_kind(sandbox)->list(task, sandbox->provider, &reports, error);
    for (size_t i = 0; i < reports.count && result == 0; i++) {
        if (text_equals(reports.items[i].id, sandbox_id(sandbox)))
            result = error_set(error, SANDBOX_UNREACHABLE,
                               "the service lists it, and yet does not find it: try again");
    }
    reports_free(&reports);
    return result;
}

/* Its unsent saves depend on this, so a listing must lack it, and then the answer be the same. */
static int confirm_gone(struct task *task, struct sandbox *sandbox, struct report *report,
                        struct error *error)
{
    if (sandbox->listing == REMOVED || sandbox_state(sandbox) == SANDBOX_GONE)
        return 0;
    int result = sandbox->listing == MISSED ? 0 : check_unlisted(task, sandbox, error);
    if (result == 0 && sandbox->in_use && task_sleep(task, CONFIRM_AFTER_MS) < 0)
        result = error_set(error, ECANCELED, "interrupted");
    report_free(report);
    return result < 0 ? result : sandbox_kind(sandbox)->look(task, sandbox, report, error);
}

int gate_look(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct report report = {0};
    const uint64_t asked_at = registry_now();
    int result = sandbox_kind(sandbox)->look(task, sandbox, &report, error);
    if (result == 0 && report.state == SANDBOX_GONE)
        result = confirm_gone(task, sandbox, &report, error);
    report.is_whole = true;
    if (result == 0)
        registry_observe(sandbox->provider, &report, asked_at);
    report_free(&report);
    if (result == 0)
        return 0;
    if (result == -ENOENT || result == SANDBOX_IS_GONE)
        result = SANDBOX_UNREACHABLE;
    return error_prefix(error, sandbox_is_trouble(result) ? result : -EPROTO, "%s",
                        sandbox_title(sandbox));
}

int gate_confirm(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const int64_t age = clock_ms() - sandbox->heard_at;
    const bool is_settled = sandbox->heard_at == 0 || sandbox_state(sandbox) != SANDBOX_RUNNING;
    if (is_settled || (age < FRESH_MS && (!sandbox->admitted || !declared_exists(sandbox))))
        return 0;
    return gate_look(task, sandbox, error);
}

int64_t gate_heard_at(const struct sandbox *sandbox)
{
    return sandbox->heard_at;
}

/* Those in use that run, or do not, as it does are asked after as often. */
bool gate_polls_by_listing(const struct sandbox *sandbox)
{
    const struct provider *provider = sandbox->provider;
    const bool runs = sandbox_state(sandbox) == SANDBOX_RUNNING;
    size_t count = 0;
    for (size_t i = 0; i < provider->listed_count; i++)
        count += provider->listed[i]->in_use &&
                 (sandbox_state(provider->listed[i]) == SANDBOX_RUNNING) == runs;
    return count > POLLED_SINGLY_MAX;
}

int gate_poll(struct task *task, struct sandbox *sandbox, int64_t age_ms, struct error *error)
{
    if (sandbox->heard_at > 0 && clock_ms() - sandbox->heard_at < age_ms)
        return 0;
    return gate_polls_by_listing(sandbox) ? provider_refresh(task, sandbox->provider, error)
                                          : gate_look(task, sandbox, error);
}

/* Whoever held the lock has probably changed the state. */
static int take_turn(struct task *task, struct sandbox *sandbox, int64_t deadline, int *fd,
                     struct error *error)
{
    char *directory = NULL;
    int result = sandbox_directory(sandbox, PLACE_RUNTIME, &directory, error);
    if (result == 0) {
        char *path = path_join(directory, "resume.lock");
        result = lock_acquire(task, path, deadline, fd, error);
        free(path);
    }
    free(directory);
    registry_doubt(sandbox);
    return result == 0 || result == -ECANCELED
               ? result
               : error_prefix(error, SANDBOX_UNREACHABLE, "%s is being woken or suspended",
                              sandbox_title(sandbox));
}

/* A mismatch is believed only of a new, whole report: the declaration may just have changed. */
static int judge_awake(struct task *task, struct sandbox *sandbox, struct error *error)
{
    int result = declared_check(sandbox, error);
    if (result == 0 ||
        (sandbox->report.is_whole && clock_ms() - sandbox->heard_at < MISMATCH_TRUSTED_MS))
        return result;
    result = gate_look(task, sandbox, error);
    return result < 0 ? result : declared_check(sandbox, error);
}

static void announce_woken(struct sandbox *sandbox, const char *reason)
{
    free(sandbox->woken_by);
    sandbox->woken_by = mem_string(reason ? reason : "an access");
    news_send(sandbox);
}

void gate_note_woken(struct task *task, struct sandbox *sandbox, const struct access *access)
{
    announce_woken(sandbox, access->reason);
    gate_look(task, sandbox, NULL);
}

static void wake(struct task *task, void *argument)
{
    struct sandbox *sandbox = argument;
    const int64_t deadline = clock_ms() + TRANSITION_MS;
    struct error error = {0};
    bool was_resumed = false;
    int lock = -1;
    int result = take_turn(task, sandbox, deadline, &lock, &error);
    if (result == 0)
        result = transition_wake(task, sandbox, deadline, &was_resumed, &error);
    if (result == 0)
        result = judge_awake(task, sandbox, &error);
    if (result == SANDBOX_BAD_EGRESS && was_resumed) {
        task_shield(task);
        transition_suspend(task, sandbox, NULL);
        task_unshield(task);
    }
    if (result == 0 && was_resumed)
        announce_woken(sandbox, sandbox->waking_for);
    file_close(&lock);
    shared_job_end(&sandbox->waking, result, &error);
}

static int share_wake(struct task *task, struct sandbox *sandbox, const char *reason,
                      struct error *error)
{
    struct shared_job *job = &sandbox->waking;
    const bool just_failed = job->failure.code < 0 && job->failure.code != -ECANCELED &&
                             clock_ms() - job->ended_at < FAIL_AT_ONCE_MS;
    if (!job->running && !just_failed) {
        free(sandbox->waking_for);
        sandbox->waking_for = mem_string(reason);
        shared_job_start(sandbox_client(sandbox), job, wake, sandbox);
    }
    return shared_job_await(task, job, error);
}

char *gate_warning(struct task *task, struct sandbox *sandbox)
{
    char *warning = sandbox_warning(sandbox);
    if (!warning || sandbox->report.is_whole)
        return warning;
    free(warning);
    gate_look(task, sandbox, NULL);
    return sandbox_warning(sandbox);
}

static void warn_once(struct task *task, struct sandbox *sandbox)
{
    char *warning = sandbox->has_warned ? NULL : gate_warning(task, sandbox);
    if (warning && !sandbox->has_warned)
        client_notice(sandbox_client(sandbox), "%s: %s", sandbox_title(sandbox), warning);
    sandbox->has_warned |= warning != NULL;
    free(warning);
}

/* Once for each report of a running sandbox. */
static int admit(struct task *task, struct sandbox *sandbox, struct error *error)
{
    if (sandbox->admitted)
        return 0;
    const int result = judge_awake(task, sandbox, error);
    sandbox->admitted = result == 0;
    if (result < 0)
        return result;
    warn_once(task, sandbox);
    hold_expire(task, sandbox);
    return 0;
}

static bool is_running(const struct sandbox *sandbox)
{
    return sandbox->heard_at > 0 && sandbox_state(sandbox) == SANDBOX_RUNNING &&
           !sandbox->waking.running;
}

static bool needs_waking(const struct sandbox *sandbox)
{
    return provider_can(sandbox->provider, PROVIDER_SUSPEND) &&
           (!is_running(sandbox) || transition_is_untested(sandbox));
}

static int pass_quietly(struct task *task, struct sandbox *sandbox, struct error *error)
{
    int result = 0;
    if (sandbox->heard_at == 0 || clock_ms() - sandbox->heard_at >= STILL_ASLEEP_MS)
        result = gate_look(task, sandbox, error);
    if (result == 0)
        result = transition_check_alive(sandbox, error);
    if (result == 0 && sandbox_state(sandbox) != SANDBOX_RUNNING)
        result = error_set(error, SANDBOX_IS_ASLEEP, "%s is %s: 'easel resume' wakes it",
                           sandbox_title(sandbox), sandbox_state_name(sandbox_state(sandbox)));
    return result;
}

bool gate_may_presume(const struct sandbox *sandbox)
{
    const enum sandbox_state state = sandbox_state(sandbox);
    return provider_has(sandbox->provider, PROVIDER_SLEEPS_SOUNDLY) && !declared_exists(sandbox) &&
           (state == SANDBOX_UNKNOWN || state == SANDBOX_RUNNING);
}

int gate_pass(struct task *task, struct sandbox *sandbox, const struct access *access,
              struct error *error)
{
    news_subscribe(sandbox);
    if (access->intent == ACCESS_PRESUMES && gate_may_presume(sandbox))
        return 0;
    int result = 0;
    if (sandbox_state(sandbox) == SANDBOX_GONE)
        result = transition_check_alive(sandbox, error);
    else if (access->intent != ACCESS_WAKES && !is_running(sandbox))
        result = pass_quietly(task, sandbox, error);
    else if (access->intent == ACCESS_WAKES && needs_waking(sandbox))
        result = share_wake(task, sandbox, access->reason, error);
    return result < 0 ? result : admit(task, sandbox, error);
}

static void review(struct task *task, void *argument)
{
    struct sandbox *sandbox = argument;
    struct error error = {0};
    shared_job_end(&sandbox->reviewing, gate_look(task, sandbox, &error), &error);
}

int gate_review_egress(struct task *task, struct sandbox *sandbox, struct error *error)
{
    if (!is_running(sandbox) || clock_ms() - sandbox->heard_at < POLICY_TRUSTED_MS ||
        !declared_exists(sandbox))
        return 0;
    shared_job_start(sandbox_client(sandbox), &sandbox->reviewing, review, sandbox);
    return shared_job_await(task, &sandbox->reviewing, error);
}

int gate_suspend(struct task *task, struct sandbox *sandbox, struct error *error)
{
    int result = provider_require(sandbox->provider, PROVIDER_SUSPEND, error);
    if (result < 0)
        return result;
    if (sandbox_state(sandbox) == SANDBOX_RUNNING)
        hold_expire(task, sandbox);
    /* An access meanwhile wakes it afterwards, or this would miss the stop and send another. */
    int lock = -1;
    result = take_turn(task, sandbox, clock_ms() + TRANSITION_MS, &lock, error);
    if (result == 0)
        result = transition_suspend(task, sandbox, error);
    file_close(&lock);
    news_send(sandbox);
    return result;
}

int gate_await_news(struct task *task, struct sandbox *sandbox, int64_t deadline)
{
    news_subscribe(sandbox);
    return condition_wait(task, &sandbox->changed, deadline);
}
