#include "cli/output.h"
#include "cli/term/finder.h"
#include "cli/term/target.h"
#include "cli/term/term.h"

struct waiting {
    struct invocation *call;
    struct target target;
    struct finder *finder;
    bool for_rest;
    uint32_t states; /* a bit for each enum term_state that will do */
    int result;      /* the exit status, or a failure */
    struct error error;
};

/* Whether the wait is over; if so, the result is set. */
static bool is_over(struct waiting *waiting)
{
    struct terminal *terminal = waiting->target.terminal;
    const struct term_status *status = terminal_status(terminal);
    bool exited = status->activity == TERM_EXITED;
    enum finder_result found =
        waiting->finder ? finder_look(waiting->finder, terminal) : FINDER_ABSENT;
    /* What a program that has exited is left with is no status of its own, unless it said so. */
    bool has_state =
        (waiting->states >> status->state & 1) && (!exited || status->state != TERM_STATE_IDLE);
    if (found == FINDER_FOUND || has_state || (waiting->for_rest && (exited || status->at_rest)))
        waiting->result = 0;
    else if (exited && waiting->states)
        waiting->result =
            target_fail(&waiting->target, ESRCH, "the program exited without having that status",
                        &waiting->error);
    else if (exited && !waiting->finder)
        waiting->result = status->exit_status;
    else if (exited && found == FINDER_ABSENT)
        waiting->result = target_fail(&waiting->target, ESRCH,
                                      "the program exited without showing that", &waiting->error);
    else if (terminal_state(terminal) == TERMINAL_GONE)
        waiting->result =
            target_fail(&waiting->target, ESRCH, terminal_problem(terminal), &waiting->error);
    else
        return false;
    return true;
}

/* It sits out outages and suspends, and wakes the sandbox only at the start. */
static void watch(struct task *task, void *argument)
{
    struct waiting *waiting = argument;
    struct target *target = &waiting->target;
    waiting->result = target_attach(task, waiting->call, target, &waiting->error);
    if (waiting->result < 0)
        return;
    const struct error *fault = &client_settings(sandbox_client(target->sandbox))->rules_fault;
    if (waiting->states && fault->code) {
        waiting->result = error_from(&waiting->error, fault);
        return;
    }
    terminal_set_visible(target->terminal, waiting->finder != NULL);
    while (!is_over(waiting)) {
        if (condition_wait(task, &target->changed, CLOCK_NEVER) < 0) {
            waiting->result = error_set(&waiting->error, ECANCELED, "interrupted");
            return;
        }
    }
}

static int read_states(struct invocation *call, struct waiting *waiting, struct error *error)
{
    struct strings values = {0};
    struct strings names = {0};
    invocation_values(call, "status", &values);
    for (size_t i = 0; i < values.count; i++)
        strings_split(&names, values.items[i], ',');
    int result = 0;
    for (size_t i = 0; i < names.count && result == 0; i++) {
        enum term_state state = TERM_STATE_IDLE;
        if (!term_state_parse(names.items[i], &state))
            result = invocation_misuse(call, error,
                                       "'%s' is not a status: write working, blocked, done, error "
                                       "or idle, with commas between several",
                                       names.items[i]);
        waiting->states |= 1U << state;
    }
    strings_free(&names);
    strings_free(&values);
    return result;
}

static int read_options(struct invocation *call, struct waiting *waiting, int64_t *timeout,
                        struct error *error)
{
    const char *pattern = invocation_value(call, "for");
    waiting->for_rest = invocation_has(call, "idle");
    if (pattern && waiting->for_rest)
        return invocation_misuse(call, error, "give either --for or --idle, not both");
    if ((pattern || waiting->for_rest) && invocation_has(call, "status"))
        return invocation_misuse(call, error, "--status goes with neither --for nor --idle");
    struct error fault;
    if (pattern && finder_new(pattern, &waiting->finder, &fault) < 0)
        return invocation_misuse(call, error, "%s", fault.text);
    const int result = read_states(call, waiting, error);
    return result < 0 ? result : invocation_duration(call, "timeout", timeout, error);
}

static int wait_at_most(struct task *task, struct waiting *waiting, int64_t timeout,
                        struct error *error)
{
    struct task_group *watcher = task_group_new(task_loop(task));
    task_group_spawn(watcher, watch, waiting);
    int waited =
        task_group_wait(task, watcher, 0, timeout < 0 ? CLOCK_NEVER : clock_ms() + timeout);
    task_group_close(task, watcher);
    if (waited == -ETIMEDOUT && waiting->result < 0) {
        output_notice("%s: the time is up", invocation_operand(waiting->call, 0));
        return STATUS_TIMED_OUT;
    }
    return waiting->result < 0 ? error_from(error, &waiting->error) : waiting->result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct waiting waiting = {.call = call};
    int64_t timeout = -1;
    int result = read_options(call, &waiting, &timeout, error);
    if (result == 0)
        result = wait_at_most(task, &waiting, timeout, error);
    finder_free(waiting.finder);
    target_close(task, &waiting.target);
    return result;
}

const struct command command_term_wait = {
    .name = "wait",
    .operands = "NAME:TERM",
    .summary = "Wait until a terminal's program exits, shows something, rests or has a status",
    .details = "Without --for, --idle or --status the exit status is the program's.\n"
               "After a time-out it is 124.",
    .options =
        (const struct command_option[]){
            {.name = "for",
             .value = "REGEX",
             .help = "until a line of its screen or history matches"},
            {.name = "idle", .help = "until it has had no output or input for 2 seconds"},
            {.name = "status",
             .value = "S[,S]...",
             .help = "until it is working, blocked, done, error or idle"},
            {.name = "timeout",
             .value = "DURATION",
             .help = "give up after this long, connecting included"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
