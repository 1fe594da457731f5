#include "mux/landing.h"

#include "client/sandbox/directory.h"
#include "client/sandbox/trust.h"
#include "mux/dialog/picker.h"
#include "mux/state.h"
#include "mux/window.h"

enum { LISTING_MS = 2000 }; /* how long a slow provider may delay the choice */

static int open_sandbox(struct mux *mux, struct sandbox *sandbox, const char *terminal,
                        struct error *error)
{
    struct pane *shown = pane_find_named(mux, sandbox, terminal);
    if (shown) {
        window_focus(shown);
        return 0;
    }
    const struct pane_request request = {
        .sandbox = sandbox, .opening = TERMINAL_ATTACH_OR_CREATE, .name = terminal};
    return window_open_pane(mux, &request, &(struct placement){0}, error);
}

static void open_only_sandbox_or_picker(struct task *task, struct mux *mux)
{
    const int64_t deadline = clock_ms() + LISTING_MS;
    directory_refresh(mux->client, 0);
    struct sandbox **all = directory_all(mux->client);
    if (!all[0] || !all[1])
        directory_await(task, mux->client, deadline);
    free(all);
    all = directory_all(mux->client);
    if (!all[0] || all[1] || open_sandbox(mux, all[0], NULL, NULL) < 0)
        picker_show(mux);
    free(all);
}

static void greet(struct mux *mux)
{
    if (!mux->options.mount_point || messages_current(mux))
        return;
    const struct sandbox *sandbox = mux_pane(mux) ? mux_pane(mux)->sandbox : NULL;
    const char *name = sandbox ? sandbox_title(sandbox) : "NAME";
    struct buf text = {0}, keys = {0};
    if (keys_append_for(mux, "list-keys", &keys))
        buf_printf(&text, "Keys: %s   ", buf_text(&keys));
    buf_printf(&text, "Files: %s/%s", mux->options.mount_point, name);
    if (!sandbox || !trust_holds(sandbox))
        buf_printf(&text, ", where git needs `easel trust %s`", name);
    messages_show(mux, "%s", buf_text(&text));
    buf_free(&keys);
    buf_free(&text);
}

int landing_start(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
                  struct error *error)
{
    mux->landing.wanted = sandbox;
    if (!mux->options.bare)
        store_restore(task, mux, sandbox, terminal);
    if (sandbox)
        return open_sandbox(mux, sandbox, terminal, error);
    if (!mux->current) {
        open_only_sandbox_or_picker(task, mux);
        greet(mux);
    }
    return 0;
}

void landing_note_loss(struct mux *mux, const struct sandbox *sandbox, bool was_focused)
{
    struct sandbox *wanted = mux->landing.wanted;
    /* A user who has moved on may be typing, and those keys must stay where they are. */
    if (was_focused && sandbox == wanted && (!mux_pane(mux) || mux_pane(mux)->sandbox != wanted))
        open_sandbox(mux, wanted, NULL, NULL);
    mux->landing.stranded = !mux->current;
}

void landing_after_last_pane(struct task *task, struct mux *mux)
{
    if (mux->landing.stranded)
        open_only_sandbox_or_picker(task, mux);
    else
        mux_leave(mux);
    mux->landing.stranded = false;
}
