#include "mux/mux.h"

#include "core/base/file.h"
#include "core/task/signals.h"
#include "mux/actions/actions.h"
#include "mux/actions/conf.h"
#include "mux/draw/frame.h"
#include "mux/format/styled.h"
#include "mux/input/keys.h"
#include "mux/layout/attention.h"
#include "mux/layout/sessions.h"
#include "mux/program.h"
#include "mux/startup.h"

#include <signal.h>

enum { LAUNCHES_MS = 3000, SIGNAL_STATUS = 128 };

struct mux {
    struct mux_options options;
    struct display display;
    struct layout layout;
    struct ui ui;
    struct frame frame;
    struct mouse mouse;
    struct keys keys;
    struct startup startup;
    struct program program;
    struct signals *signals;
    int status;
};

/* They are caught before curses starts, which would otherwise put in handlers of its own. */
static const int SIGNALS[] = {SIGWINCH, SIGCONT, SIGTSTP, SIGHUP,  SIGINT, SIGQUIT,
                              SIGTERM,  SIGUSR1, SIGUSR2, SIGALRM, 0};

static void heed_signals(struct task *task, void *argument)
{
    struct mux *mux = argument;
    int number = 0;
    while (signals_wait(task, mux->signals, CLOCK_NEVER, &number) == 0) {
        if (number == SIGWINCH || number == SIGCONT) {
            tty_make_raw(&mux->display.tty);
            layout_start_over(&mux->layout);
        } else if (number == SIGTSTP) {
            display_pause(&mux->display);
        } else {
            mux->status = SIGNAL_STATUS + number;
            display_leave(&mux->display);
        }
    }
}

int mux_check_terminal(struct error *error)
{
    return tty_check(error);
}

int mux_check_settings(const struct settings *settings, struct error *error)
{
    struct config config;
    int result = config_load(settings, actions_check, &config, error);
    config_free(&config);
    return result;
}

int mux_check_conf(struct task *task, const struct settings *settings,
                   struct mux_conf_report *report, struct error *error)
{
    struct config config;
    int result = config_load(settings, actions_check, &config, error);
    report->path = mem_string(config.tmux_conf);
    const struct script script = {
        .task = task, .config = &config, .is_starting = true, .report = report};
    if (result == 0 && report->path)
        result = conf_source(NULL, &script, report->path, error);
    config_free(&config);
    return result;
}

static void read_conf(struct task *task, struct mux *mux)
{
    struct config *config = &mux->display.config;
    const struct script script = {.task = task, .config = config, .is_starting = true};
    char *path = mem_string(config->tmux_conf);
    struct error error;
    if (path && conf_source(&mux->ui, &script, path, &error) < 0)
        messages_show(&mux->display, "tmux_conf: %s", error.text);
    if (path)
        config_reapply(client_settings(mux->layout.client), actions_check, config, NULL);
    free(path);
}

static void forget_pane(void *context, struct pane *pane)
{
    struct mux *mux = context;
    mouse_forget_pane(&mux->mouse, pane);
    mode_close_all(&mux->ui, pane);
}

static void assemble(struct mux *mux, struct client *client)
{
    mux->signals = signals_open(client_loop(client), SIGNALS);
    mux->display = (struct display){
        .bare = mux->options.bare,
        .jobs = task_group_new(client_loop(client)),
        .launches = task_group_new(client_loop(client)),
        .redraw_at = CLOCK_NEVER,
    };
    mux->layout = (struct layout){
        .display = &mux->display,
        .client = client,
        .mounted_at = mux->options.mounted_at,
        .pane_leaves = forget_pane,
        .context = mux,
    };
    mux->ui = (struct ui){
        .display = &mux->display,
        .tty = &mux->display.tty,
        .config = &mux->display.config,
        .layout = &mux->layout,
        .options = &mux->options,
        .commands = {actions_run, actions_run_words, actions_complete},
    };
    mux->mouse = (struct mouse){.ui = &mux->ui, .bar = &mux->frame.bar};
    mux->keys = (struct keys){.ui = &mux->ui, .mouse = &mux->mouse};
    mux->startup = (struct startup){.ui = &mux->ui};
    mux->program = (struct program){.layout = &mux->layout, .request = mux->options.program};
}

int mux_open(struct client *client, const struct mux_options *options, struct mux **mux,
             struct error *error)
{
    struct mux *made = *mux = MEM_NEW(struct mux);
    made->options = *options;
    assemble(made, client);
    int result = config_load(client_settings(client), actions_check, &made->display.config, error);
    if (result == 0 && options->session)
        result = sessions_check_name(options->session, error);
    return result < 0 ? result : tty_open(client_loop(client), &made->display.tty, error);
}

void mux_close(struct task *task, struct mux *mux)
{
    if (!mux)
        return;
    task_group_close(task, mux->display.jobs);
    task_group_close(task, mux->display.launches);
    source_close_all(task, &mux->layout);
    signals_close(mux->signals);
    tty_close(&mux->display.tty);
    config_free(&mux->display.config);
    keys_release(&mux->keys);
    styled_forget_outputs(&mux->ui);
    free(mux->display.key_table);
    frame_free(&mux->frame);
    store_free(&mux->layout.store);
    clipboard_free(&mux->display.clipboard);
    shown_free(&mux->display.shown);
    notice_log_free(&mux->layout.announced);
    offer_free(&mux->layout.offer);
    strings_free(&mux->ui.typed);
    strings_free(&mux->display.messages.log);
    free(mux);
}

static void take_notice(void *context, const char *line)
{
    messages_show(context, "%s", line);
}

static void take_log(void *context, const char *line)
{
    messages_log(context, line);
}

/* Acts on what has happened since the last frame. */
static void tend(struct mux *mux)
{
    mode_tend_all(&mux->ui);
    LIST_EACH (pane, &mux->layout.panes, struct pane, link) {
        if (!pane_tend(pane))
            startup_drop(&mux->startup, pane);
    }
    if (mux->options.program)
        program_tend(&mux->program);
    attention_tend(&mux->layout);
    offer_tend(&mux->layout);
    mouse_tend(&mux->ui);
}

static void keep_drawing(struct task *task, void *argument)
{
    struct mux *mux = argument;
    int result = 0;
    while (result == 0 && (result = display_await_frame(task, &mux->display)) == 0) {
        tend(mux);
        mux->display.stale = false;
        frame_draw(&mux->frame, &mux->ui);
        result = display_send_frame(task, &mux->display);
    }
    if (result != -ECANCELED)
        display_leave(&mux->display);
}

/* Has the user's terminal until the screen ends or pauses. */
static void show(struct task *task, struct mux *mux)
{
    int notices = mux->options.bare ? -1 : notice_take_over();
    tty_enter(&mux->display.tty);
    layout_start_over(&mux->layout);
    struct task_group *tasks = task_group_new(task_loop(task));
    task_group_spawn(tasks, keys_keep_reading, &mux->keys);
    task_group_spawn(tasks, keep_drawing, mux);
    while (mux->display.course == DISPLAY_SHOWING) {
        if (!mux->layout.current && !mux->layout.covered)
            startup_after_last_pane(task, &mux->startup);
        else if (condition_wait(task, &mux->display.turned, CLOCK_NEVER) < 0)
            display_leave(&mux->display);
    }
    task_group_close(task, tasks);
    file_close(&notices);
    tty_leave(task, &mux->display.tty);
}

/* Where no shell could continue it, the kernel ignores this signal and the screen comes back. */
static void stop_until_continued(void)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}

static void explain_detach(const struct mux *mux, struct strings *farewell)
{
    const struct sandbox *lasting = NULL;
    bool ends = false;
    LIST_EACH (pane, &mux->layout.panes, struct pane, link) {
        ends |= terminal_is_temporary(pane->terminal);
        if (!terminal_is_temporary(pane->terminal) &&
            (!lasting || pane == layout_pane(&mux->layout)))
            lasting = pane->sandbox;
    }
    if (ends)
        strings_add(farewell,
                    "detached; temporary terminals and panes on the laptop end with the screen");
    if (mux->layout.current)
        strings_adopt(
            farewell,
            mem_format("%s" MUX_AWAKE_ADVICE, ends ? "" : "detached; ",
                       sandbox_title(lasting ? lasting : layout_pane(&mux->layout)->sandbox)));
}

static void wind_up(struct task *task, struct mux *mux, struct strings *farewell)
{
    mux->display.messages.farewell = farewell;
    mode_close_all(&mux->ui, NULL);
    store_finish(task, &mux->layout);
    explain_detach(mux, farewell);
    window_free_all(&mux->layout);
    LIST_EACH (pane, &mux->layout.panes, struct pane, link)
        pane_release(pane);
    LIST_EACH (pane, &mux->layout.shelf, struct pane, link)
        pane_release(pane);
    task_group_wait(task, mux->display.launches, 0, clock_ms() + LAUNCHES_MS);
    task_group_cancel(mux->display.launches);
    task_group_wait(task, mux->display.launches, 0, CLOCK_NEVER);
    mux->display.messages.farewell = NULL;
    if (mux->display.tty.stalled)
        strings_free(farewell); /* printing it would hang */
}

int mux_run(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
            struct strings *farewell, struct error *error)
{
    client_on_notice(mux->layout.client, take_notice, &mux->display);
    if (mux->options.takes_log)
        client_on_log(mux->layout.client, take_log, &mux->display);
    read_conf(task, mux);
    int result = mux->options.program
                     ? program_start(&mux->program, sandbox, error)
                     : startup_start(task, &mux->startup, sandbox, terminal, error);
    task_group_spawn(mux->display.jobs, heed_signals, mux);
    if (!mux->options.bare || mux->layout.covered)
        task_group_spawn(mux->display.jobs, source_follow_known, &mux->layout);
    while (result == 0 && mux->display.course != DISPLAY_LEAVING) {
        show(task, mux);
        if (mux->display.course == DISPLAY_PAUSING) {
            stop_until_continued();
            mux->display.course = DISPLAY_SHOWING;
        }
    }
    if (result == 0 && mux->options.program)
        result = program_finish(task, &mux->program, error);
    wind_up(task, mux, farewell);
    client_on_notice(mux->layout.client, NULL, NULL);
    if (mux->options.takes_log)
        client_on_log(mux->layout.client, NULL, NULL);
    return result < 0 || mux->status == 0 ? result : mux->status;
}

void mux_set_files(struct mux *mux, uint64_t pending_writes, uint64_t conflicts)
{
    struct display *display = &mux->display;
    if (pending_writes != display->pending_writes || conflicts != display->conflicts)
        display_redraw(display);
    display->pending_writes = pending_writes;
    display->conflicts = conflicts;
}
