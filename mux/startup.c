#include "mux/startup.h"

#include "client/sandbox/directory.h"
#include "client/sandbox/trust.h"
#include "core/base/text.h"
#include "mux/layout/sessions.h"
#include "mux/modes/picker.h"

enum { LISTING_MS = 2000 }; /* how long a slow provider may delay the choice */

static int open_sandbox(struct ui *ui, struct sandbox *sandbox, const char *terminal,
                        struct error *error)
{
    struct pane *shown = pane_find_named(ui->layout, sandbox, terminal);
    if (shown) {
        window_focus(shown);
        return 0;
    }
    /* The oldest terminal is likely to be another session's. */
    const bool is_fresh =
        !terminal && !text_equals(store_session(&ui->layout->store), SESSION_DEFAULT);
    const struct pane_request request = {.sandbox = sandbox,
                                         .opening =
                                             is_fresh ? TERMINAL_CREATE : TERMINAL_ATTACH_OR_CREATE,
                                         .name = terminal};
    return window_open_pane(ui->layout, &request, &(struct placement){0}, error);
}

static void open_only_sandbox_or_picker(struct task *task, struct ui *ui)
{
    const int64_t deadline = clock_ms() + LISTING_MS;
    directory_refresh(ui->layout->client, 0);
    struct sandbox **all = directory_all(ui->layout->client);
    if (!all[0] || !all[1])
        directory_await(task, ui->layout->client, deadline);
    free(all);
    all = directory_all(ui->layout->client);
    if (!all[0] || all[1] || open_sandbox(ui, all[0], NULL, NULL) < 0)
        picker_show(ui);
    free(all);
}

static void greet(struct ui *ui)
{
    if (!ui->options->mount_point || messages_current(ui->display))
        return;
    const struct sandbox *sandbox =
        layout_pane(ui->layout) ? layout_pane(ui->layout)->sandbox : NULL;
    const char *name = sandbox ? sandbox_title(sandbox) : "NAME";
    struct buf text = {0}, keys = {0};
    if (config_append_keys_for(ui->config, "list-keys", &keys))
        buf_printf(&text, "Keys: %s   ", buf_text(&keys));
    buf_printf(&text, "Files: %s/%s", ui->options->mount_point, name);
    if (!sandbox || !trust_holds(sandbox))
        buf_printf(&text, ", where git needs `easel trust %s`", name);
    messages_show(ui->display, "%s", buf_text(&text));
    buf_free(&keys);
    buf_free(&text);
}

static char *choose_session(const char *named, const struct sandbox *sandbox)
{
    char *latest =
        named || sandbox || sessions_exists(SESSION_DEFAULT) ? NULL : sessions_latest(NULL);
    return latest ? latest : mem_string(named ? named : SESSION_DEFAULT);
}

int startup_start(struct task *task, struct startup *startup, struct sandbox *sandbox,
                  const char *terminal, struct error *error)
{
    struct ui *ui = startup->ui;
    startup->wanted = sandbox;
    if (!ui->display->bare) {
        char *session = choose_session(ui->options->session, sandbox);
        store_restore(task, ui->layout, session,
                      &(struct record_wish){.sandbox = sandbox, .terminal = terminal});
        free(session);
    }
    if (sandbox)
        return open_sandbox(ui, sandbox, terminal, error);
    if (!ui->layout->current) {
        open_only_sandbox_or_picker(task, ui);
        greet(ui);
    }
    return 0;
}

void startup_drop(struct startup *startup, struct pane *pane)
{
    struct ui *ui = startup->ui;
    const struct sandbox *sandbox = pane->sandbox;
    const bool was_focused = pane == layout_pane(ui->layout);
    pane_close(pane, false);
    struct sandbox *wanted = startup->wanted;
    /* A user who has moved on may be typing, and those keys must stay where they are. */
    if (was_focused && sandbox == wanted &&
        (!layout_pane(ui->layout) || layout_pane(ui->layout)->sandbox != wanted))
        open_sandbox(ui, wanted, NULL, NULL);
    startup->stranded = !ui->layout->current;
}

void startup_after_last_pane(struct task *task, struct startup *startup)
{
    struct ui *ui = startup->ui;
    const bool stays = !ui->display->bare && !config_number(ui->config, OPTION_DETACH_ON_DESTROY);
    char *other = stays ? sessions_latest(store_session(&ui->layout->store)) : NULL;
    if (other)
        store_switch(ui->layout, other);
    else if (startup->stranded)
        open_only_sandbox_or_picker(task, ui);
    if (!ui->layout->current && !ui->layout->covered)
        display_leave(ui->display);
    startup->stranded = false;
    free(other);
}
