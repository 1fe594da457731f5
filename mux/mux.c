#include "mux/mux.h"

#include "core/base/map.h"
#include "core/task/signals.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/prompt.h"

#include "mux/source.h"
#include "mux/state.h"
#include "mux/window.h"

#include <signal.h>

enum { ERRANDS_MS = 3000, SIGNAL_STATUS = 128 };

/* They are caught before curses starts, which would otherwise put in handlers of its own. */
static const int SIGNALS[] = {SIGWINCH, SIGCONT, SIGTSTP, SIGHUP,  SIGINT, SIGQUIT,
                              SIGTERM,  SIGUSR1, SIGUSR2, SIGALRM, 0};

static void heed_signals(struct task *task, void *argument)
{
    struct mux *mux = argument;
    int number = 0;
    while (signals_wait(task, mux->signals, CLOCK_NEVER, &number) == 0) {
        if (number == SIGWINCH || number == SIGCONT) {
            tty_make_raw(&mux->tty);
            frame_start_over(mux);
        } else if (number == SIGTSTP) {
            mux_pause(mux);
        } else {
            mux->status = SIGNAL_STATUS + number;
            mux_leave(mux);
        }
    }
}

int mux_check_terminal(struct error *error)
{
    return tty_check(error);
}

int mux_open(struct client *client, const struct mux_options *options, struct mux **mux,
             struct error *error)
{
    struct mux *made = MEM_NEW(struct mux);
    *made = (struct mux){
        .client = client,
        .options = *options,
        .jobs = task_group_new(client_loop(client)),
        .errands = task_group_new(client_loop(client)),
        .signals = signals_open(client_loop(client), SIGNALS),
        .announced = map_new(),
        .redraw_at = CLOCK_NEVER,
    };
    *mux = made;
    int result = config_load(client_settings(client), &made->config, error);
    return result < 0 ? result : tty_open(client_loop(client), &made->tty, error);
}

void mux_close(struct task *task, struct mux *mux)
{
    if (!mux)
        return;
    task_group_close(task, mux->jobs);
    task_group_close(task, mux->errands);
    source_close_all(task, mux);
    prompt_close(mux);
    signals_close(mux->signals);
    tty_close(&mux->tty);
    config_free(&mux->config);
    decoder_free(&mux->keys.decoder);
    frame_free(&mux->frame);
    store_free(&mux->store);
    clipboard_free(&mux->clipboard);
    map_free(mux->announced, NULL);
    strings_free(&mux->commands);
    strings_free(&mux->messages.log);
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

/* Has the user's terminal until the screen ends or pauses. */
static void show(struct task *task, struct mux *mux)
{
    tty_enter(&mux->tty);
    frame_start_over(mux);
    struct task_group *tasks = task_group_new(task_loop(task));
    task_group_spawn(tasks, keys_keep_reading, mux);
    task_group_spawn(tasks, frame_keep_drawing, mux);
    while (!mux->leaving && !mux->pausing) {
        if (!mux->current && !mux->menu)
            landing_after_last_pane(task, mux);
        else if (condition_wait(task, &mux->turned, CLOCK_NEVER) < 0)
            mux_leave(mux);
    }
    task_group_close(task, tasks);
    tty_leave(task, &mux->tty);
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
    LIST_EACH (pane, &mux->panes, struct pane, link) {
        ends |= terminal_is_temporary(pane->terminal);
        if (!terminal_is_temporary(pane->terminal) && (!lasting || pane == mux_pane(mux)))
            lasting = pane->sandbox;
    }
    if (ends)
        strings_add(farewell, "detached; temporary terminals end with the screen");
    if (mux->current)
        strings_adopt(farewell,
                      mem_format("%s" MUX_AWAKE_ADVICE, ends ? "" : "detached; ",
                                 sandbox_title(lasting ? lasting : mux_pane(mux)->sandbox)));
}

static void wind_up(struct task *task, struct mux *mux, struct strings *farewell)
{
    mux->farewell = farewell;
    menu_close(mux);
    store_finish(task, mux);
    explain_detach(mux, farewell);
    window_free_all(mux);
    LIST_EACH (pane, &mux->panes, struct pane, link)
        pane_release(pane);
    task_group_wait(task, mux->errands, 0, clock_ms() + ERRANDS_MS);
    task_group_cancel(mux->errands);
    task_group_wait(task, mux->errands, 0, CLOCK_NEVER);
    mux->farewell = NULL;
    if (mux->tty.stalled)
        strings_free(farewell); /* printing it would hang */
}

int mux_run(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
            struct strings *farewell, struct error *error)
{
    client_on_notice(mux->client, take_notice, mux);
    if (mux->options.takes_log)
        client_on_log(mux->client, take_log, mux);
    int result = landing_start(task, mux, sandbox, terminal, error);
    task_group_spawn(mux->jobs, heed_signals, mux);
    if (!mux->options.bare || mux->menu)
        task_group_spawn(mux->jobs, source_follow_known, mux);
    while (result == 0 && !mux->leaving) {
        show(task, mux);
        if (mux->pausing && !mux->leaving)
            stop_until_continued();
        mux->pausing = false;
    }
    wind_up(task, mux, farewell);
    client_on_notice(mux->client, NULL, NULL);
    if (mux->options.takes_log)
        client_on_log(mux->client, NULL, NULL);
    return result < 0 ? result : mux->status;
}
