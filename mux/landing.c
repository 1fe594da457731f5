#include "mux/landing.h"

#include "client/directory.h"
#include "mux/state.h"
#include "mux/window.h"

enum { LISTING_MS = 2000 };

static struct sandbox *only_sandbox(struct task *task, struct mux *mux)
{
    directory_refresh(mux->client, 0);
    directory_await(task, mux->client, clock_ms() + LISTING_MS);
    struct sandbox **all = directory_all(mux->client);
    struct sandbox *only = all[0] && !all[1] ? all[0] : NULL;
    free(all);
    return only;
}

int landing_start(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
                  struct error *error)
{
    const struct pane_request request = {.sandbox = sandbox ? sandbox : only_sandbox(task, mux),
                                         .opening = TERMINAL_ATTACH_OR_CREATE,
                                         .name = terminal};
    if (!request.sandbox)
        return error_set(error, EINVAL, "name a sandbox, as `easel ls` shows them");
    return window_open_pane(mux, &request, &(struct placement){0}, error);
}

void landing_after_last_pane(struct task *task, struct mux *mux)
{
    (void)task;
    mux_leave(mux);
}
