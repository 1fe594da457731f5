#include "client/terminals/daemon_channel.h"

#include "core/link/services.h"

enum { REOPEN_MS = 500 };

static int await_link(struct task *task, struct link *link, struct error *error)
{
    const struct access quiet = {ACCESS_QUIET, NULL};
    int result = link_await(task, link, &quiet, error);
    for (;;) {
        enum link_state state = link_state(link);
        if (result == 0 || result == -ECANCELED || state == LINK_UP)
            return result == -ECANCELED ? result : 0;
        if (state == LINK_NO_GUEST || state == LINK_GONE)
            return error_set(error, state == LINK_GONE ? SANDBOX_IS_GONE : -ENOTSUP, "%s",
                             link_problem(link));
        if (link_await_change(task, link, state, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

int daemon_channel_open(struct task *task, struct link *link,
                        void (*compose)(void *context, struct buf *opening), void *context,
                        struct channel **channel, struct error *error)
{
    int result = await_link(task, link, error);
    if (result < 0)
        return result;
    struct buf opening = {0};
    compose(context, &opening);
    const struct access quiet = {ACCESS_QUIET, NULL};
    result = link_open(task, link, &quiet, SERVICE_TERMINALS, WIRE_INTERACTIVE, &opening, channel,
                       error);
    buf_free(&opening);
    return result;
}

bool daemon_channel_may_reopen(struct task *task, int code, int64_t opened)
{
    bool passing = code == -EPIPE || code == -ECONNRESET || code == SANDBOX_IS_ASLEEP ||
                   code == SANDBOX_UNREACHABLE;
    return passing && task_sleep_until(task, opened + REOPEN_MS) == 0;
}
