#include "client/providers/e2b/e2b.h"

#include "client/link/bootstrap.h"
#include "client/providers/e2b/api.h"
#include "client/providers/e2b/deadline.h"
#include "client/providers/e2b/network.h"
#include "client/providers/e2b/pipe.h"
#include "client/providers/e2b/sandboxes.h"
#include "client/providers/e2b/settings.h"
#include "client/sandbox/facts.h"

enum { OUTPUT_LIMIT = 1024 * 1024, MOST_RUNS = 3 };

/* A sandbox's id is the same for every team. */
static char *address(const struct provider_settings *settings)
{
    return mem_string(settings->endpoint);
}

static int check_login(struct task *task, struct provider *provider, char **finding,
                       struct error *error)
{
    const char *key = NULL;
    *finding = mem_format("there is an API key, from %s", e2b_key_source(provider));
    return e2b_key(task, provider, NULL, &key, error);
}

static int collect(struct task *task, struct envd *process, int64_t deadline,
                   struct shell_result *result, struct error *error)
{
    struct buf data = {0};
    struct event event = {0};
    int outcome = 0;
    while (outcome == 0 && event.kind != EVENT_END) {
        outcome = envd_next(task, process, deadline, &event, &data, error);
        buf_append(event.kind == EVENT_ERRORS ? &result->errors : &result->out, data.data,
                   data.length);
        buf_truncate(&data, 0);
        if (outcome == 0 &&
            (result->out.length + result->errors.length > OUTPUT_LIMIT || clock_ms() > deadline))
            outcome = error_set(error, EPROTO, "a script of easel's goes on and on");
    }
    result->status = event.number >= 0 && event.number < 256 ? (int)event.number : 255;
    buf_free(&data);
    return outcome == 0 || sandbox_is_trouble(outcome) ? outcome : SANDBOX_UNSURE;
}

static int shell(struct task *task, struct sandbox *sandbox, const struct access *access,
                 const struct shell_call *call, struct shell_result *result, struct error *error)
{
    const struct envd_start start = {.line = call->script, .as_root = call->as_root};
    for (uint32_t runs = 1;; runs++) {
        struct envd *process = NULL;
        int outcome = envd_start(task, sandbox, access, &start, &process, error);
        if (outcome < 0)
            return outcome;
        const int64_t deadline =
            clock_ms() + sandbox_settings(sandbox)->timeout_ms + call->extra_ms;
        outcome = collect(task, process, deadline, result, error);
        envd_close(task, process, false);
        if (outcome != SANDBOX_UNSURE || !call->repeatable || runs == MOST_RUNS ||
            clock_ms() >= deadline)
            return outcome < 0 ? error_prefix(error, outcome, "%s", sandbox_title(sandbox)) : 0;
        shell_result_free(result);
    }
}

/* Finding out the facts makes the root, which the template's user may not be able to. */
static int dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    const struct facts *facts = NULL;
    struct envd *process = NULL;
    int result = facts_get(task, sandbox, access, &facts, error);
    if (result == 0)
        result = envd_start(task, sandbox, access, &(struct envd_start){.takes_input = true},
                            &process, error);
    if (result < 0)
        return result;
    dialled->pipe = envd_pipe(sandbox, process);
    result = bootstrap_guest(task, sandbox, dialled, error);
    if (result < 0)
        dial_hang_up(task, dialled);
    return result;
}

const struct provider_kind e2b_kind = {
    .type = {.name = "e2b",
             .keys = e2b_keys,
             .own_size = sizeof(struct e2b_settings),
             .finish = e2b_finish_settings},
    .traits = 1U << PROVIDER_IS_SHARED,
    .address = address,
    .service = &e2b_service,
    .list = e2b_list,
    .look = e2b_look,
    .remove = e2b_remove,
    .hold = deadline_hold,
    .shell = shell,
    .dial = dial,
    .making = &e2b_making,
    .forking = &e2b_forking,
    .sleeping = &e2b_sleeping,
    .policy = &e2b_policy,
    .secrets = &e2b_secrets,
    .warning = deadline_warning,
    .check_login = check_login,
};
