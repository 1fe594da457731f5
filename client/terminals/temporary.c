/* A terminal on the service's exec stream, with its console in this process. */
#include "client/sandbox/exec_stream.h"
#include "client/sandbox/gate.h"
#include "client/terminals/state.h"
#include "core/base/text.h"
#include "core/term/console.h"

#include <stdio.h>

enum { WRITE_MAX = 8 * 1024, BACKLOG = 64 * 1024, DRAIN_MS = 200 };
enum { OUTPUT_PIECE = 1024, TURN_MS = 10 };

#define LOGIN_SHELL                                                                                \
    "[ -n \"$LC_ALL$LC_CTYPE$LANG\" ] || export LANG=C.UTF-8; "                                    \
    "for s in \"$SHELL\" /bin/bash /bin/sh; do "                                                   \
    "case $s in */nologin | */false) continue ;; esac; "                                           \
    "if [ -x \"$s\" ]; then export SHELL=\"$s\"; exec \"$s\" -l; fi; done"

struct temporary {
    struct list_link link; /* among its sandbox's */
    struct terminal *terminal;
    struct strings command;
    struct console *console;
    struct viewer *viewer;
    struct buf requests;
    struct buf replies;
    struct condition attention;
    struct condition writable;

    struct exec_stream *stream; /* NULL between programs */
    int columns;                /* as the stream has them */
    int rows;
    struct task *reader;
    struct condition read_all;
    int exit_status; /* -1 unless the service gave one */
};

static void post(void *route, const struct buf *message)
{
    struct temporary *temporary = route;
    term_stream_put(&temporary->requests, message->data, message->length);
    condition_signal(&temporary->attention);
}

static void take_requests(struct temporary *temporary, struct buf *message)
{
    while (term_stream_take(&temporary->requests, message) == 0) {
        enum viewer_result result =
            viewer_receive(temporary->viewer, message->data, message->length);
        if (result == VIEWER_BUSY) {
            terminal_become(temporary->terminal, TERMINAL_GONE,
                            "the sandbox takes no more input for this terminal");
        } else if (result == VIEWER_KILL) {
            temporary->terminal->killed = true;
            terminal_become(temporary->terminal, TERMINAL_GONE, "this terminal was killed");
        }
    }
    const struct vt_screen *screen = console_screen(temporary->console);
    if (temporary->stream &&
        (screen->columns != temporary->columns || screen->rows != temporary->rows)) {
        temporary->columns = screen->columns;
        temporary->rows = screen->rows;
        exec_stream_resize(temporary->stream, (uint16_t)screen->rows, (uint16_t)screen->columns);
    }
    if (console_has_write(temporary->console))
        condition_signal(&temporary->writable);
}

/* Plays the daemon's part: it carries messages both ways and keeps the console's time. */
static void host(struct task *task, struct temporary *temporary)
{
    struct buf message = {0};
    while (temporary->terminal->state != TERMINAL_GONE && !task_is_cancelled(task)) {
        take_requests(temporary, &message);
        int64_t due = console_settle(temporary->console, clock_ms());
        if (temporary->replies.length == 0 && temporary->terminal->state != TERMINAL_GONE)
            condition_wait(task, &temporary->attention, due);
        while (term_stream_take(&temporary->replies, &message) == 0)
            terminal_receive(temporary->terminal, &message);
        terminal_acknowledge(temporary->terminal);
    }
    buf_free(&message);
}

static void write_input(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    struct buf bytes = {0};
    int result = 0;
    while (result == 0) {
        enum console_write next = console_take_write(temporary->console, &bytes, WRITE_MAX);
        if (next == CONSOLE_BYTES) {
            exec_stream_send(temporary->stream, bytes.data, bytes.length);
            result = exec_stream_drain(task, temporary->stream, BACKLOG, CLOCK_NEVER, NULL);
        } else if (next == CONSOLE_PAUSE) {
            result = task_sleep(task, CONSOLE_PAUSE_MS);
        } else {
            result = condition_wait(task, &temporary->writable, CLOCK_NEVER);
        }
    }
    buf_free(&bytes);
}

static bool is_asleep(const struct sandbox *sandbox)
{
    enum sandbox_state state = sandbox_state(sandbox);
    return state == SANDBOX_SUSPENDED || state == SANDBOX_SUSPENDING;
}

/* The service may leave the socket of a suspended sandbox open. */
static void watch_for_suspend(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    struct sandbox *sandbox = temporary->terminal->sandbox;
    while (!is_asleep(sandbox) && gate_await_news(task, sandbox, CLOCK_NEVER) == 0)
        gate_look(task, sandbox, NULL);
    if (is_asleep(sandbox) && temporary->reader)
        task_cancel(temporary->reader);
}

/* A few bytes can ask for much work, and keys and other panes share this loop. */
static void take_output(struct task *task, struct temporary *temporary,
                        const struct exec_event *event, int64_t *yielded_at)
{
    for (size_t at = 0; at < event->length && !task_is_cancelled(task); at += OUTPUT_PIECE) {
        int64_t now = clock_ms();
        console_output(temporary->console, event->bytes + at,
                       SMALLER(event->length - at, OUTPUT_PIECE), now);
        condition_signal(&temporary->attention);
        if (now - *yielded_at >= TURN_MS) {
            task_yield(task);
            *yielded_at = clock_ms();
        }
    }
}

static void read_output(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    int64_t deadline = CLOCK_NEVER;
    int64_t yielded_at = clock_ms();
    struct exec_event event;
    while (exec_stream_next(task, temporary->stream, deadline, &event, NULL) == 0) {
        if (event.kind == EXEC_EXIT) {
            temporary->exit_status = event.status & UINT8_MAX;
            deadline = clock_ms() + DRAIN_MS;
        } else {
            take_output(task, temporary, &event, &yielded_at);
        }
    }
    temporary->reader = NULL;
    condition_signal(&temporary->read_all);
}

static int start_program(struct task *task, struct temporary *temporary, bool wakes,
                         struct error *error)
{
    struct sandbox *sandbox = temporary->terminal->sandbox;
    const struct vt_screen *screen = console_screen(temporary->console);
    temporary->columns = screen->columns;
    temporary->rows = screen->rows;
    char *root = sandbox_path(sandbox, "");
    const struct exec_start start = {
        .argv = temporary->command.count > 0 ? temporary->command.items
                                             : (char *const[]){"/bin/sh", "-c", LOGIN_SHELL, NULL},
        .environment = (char *const[]){"TERM=xterm-256color", "COLORTERM=truecolor",
                                       "TERM_PROGRAM=easel", NULL},
        .directory = root,
        .tty = true,
        .rows = (uint16_t)screen->rows,
        .columns = (uint16_t)screen->columns,
    };
    const struct access access = {wakes ? ACCESS_WAKES : ACCESS_QUIET, "a terminal"};
    int result = exec_stream_open(task, sandbox, &access, &start, &temporary->stream, error);
    free(root);
    return result;
}

static void run_program(struct task *task, struct temporary *temporary)
{
    struct terminal *terminal = temporary->terminal;
    strings_free(&temporary->command); /* it runs once; a fresh start is a shell */
    terminal->reachable = true;
    terminal->deaf = false;
    terminal_become(terminal, TERMINAL_LIVE, NULL);
    inputs_flush(terminal);
    condition_signal(&temporary->attention);

    struct task_group *pumps = task_group_new(task_loop(task));
    temporary->exit_status = -1;
    temporary->reader = task_group_spawn(pumps, read_output, temporary);
    task_group_spawn(pumps, write_input, temporary);
    task_group_spawn(pumps, watch_for_suspend, temporary);
    condition_wait(task, &temporary->read_all, CLOCK_NEVER);
    task_group_close(task, pumps);
    terminal->reachable = false;
    terminal->deaf = true;
    exec_stream_close(temporary->stream);
    temporary->stream = NULL;
}

static void end_with(struct temporary *temporary, const char *cause)
{
    char *problem = mem_format("%s; press a key for a fresh shell", cause);
    temporary->terminal->deaf = true;
    terminal_become(temporary->terminal, TERMINAL_ENDED, problem);
    free(problem);
}

/* Returns whether a key may start another. */
static bool report_end(struct task *task, struct temporary *temporary)
{
    struct sandbox *sandbox = temporary->terminal->sandbox;
    if (temporary->exit_status >= 0) {
        console_exited(temporary->console, temporary->exit_status);
        condition_signal(&temporary->attention);
        return false;
    }
    gate_look(task, sandbox, NULL);
    end_with(temporary, is_asleep(sandbox)
                            ? "the sandbox was suspended, which ended this temporary terminal"
                            : "the connection was lost, which ended this temporary terminal");
    return true;
}

/* Nothing that was meant for the last program reaches the next, and its screen joins history. */
static void start_afresh(struct temporary *temporary)
{
    struct buf dropped = {0};
    console_output(temporary->console, "\030\033c", strlen("\030\033c"), clock_ms());
    while (console_take_write(temporary->console, &dropped, SIZE_MAX) != CONSOLE_NOTHING)
        continue;
    buf_free(&dropped);
    terminal_become(temporary->terminal, TERMINAL_CONNECTING, NULL);
}

static void run_programs(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    struct terminal *terminal = temporary->terminal;
    for (;;) {
        struct error error;
        int result = start_program(task, temporary, terminal->wants_wake, &error);
        if (result == 0)
            run_program(task, temporary);
        if (task_is_cancelled(task) || (result == 0 && !report_end(task, temporary)))
            return;
        if (result == SANDBOX_IS_GONE)
            terminal_become(terminal, TERMINAL_GONE, error.text);
        else if (result == SANDBOX_IS_ASLEEP)
            terminal_become(terminal, TERMINAL_SLEEPING, NULL);
        else if (result < 0)
            end_with(temporary, error.text);
        condition_signal(&temporary->attention);
        terminal->wants_wake = result == SANDBOX_IS_ASLEEP && inputs_have_typing(terminal);
        while (!terminal->wants_wake || terminal->wants_kill) {
            if (condition_wait(task, &terminal->wanted, CLOCK_NEVER) < 0)
                return;
        }
        start_afresh(temporary);
    }
}

static void *new_list(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(struct list);
}

static struct list *temporaries_of(struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {new_list, sandbox_part_free};
    return sandbox_part(sandbox, &kind);
}

static bool is_taken(const struct list *temporaries, const char *name)
{
    LIST_EACH (other, temporaries, struct temporary, link) {
        if (text_equals(other->terminal->open.name, name))
            return true;
    }
    return false;
}

/* As the daemon does, since commands tell terminals apart by name. */
static void choose_name(const struct list *temporaries, struct term_open *open)
{
    int number = 0;
    do
        snprintf(open->name, sizeof(open->name), "%d", number++);
    while (is_taken(temporaries, open->name));
}

void temporary_run(struct task *task, struct terminal *terminal)
{
    terminal->temporary = true;
    struct term_open *open = &terminal->open;
    if (!open->may_create) {
        terminal_become(terminal, TERMINAL_GONE,
                        "without the guest a terminal ends with its screen, so there is none to "
                        "attach to");
        return;
    }
    struct list *temporaries = temporaries_of(terminal->sandbox);
    if (!open->name[0])
        choose_name(temporaries, open);
    open->id = 0;
    struct temporary temporary = {.terminal = terminal, .console = console_new(open)};
    list_append(temporaries, &temporary.link);
    strings_add_all(&temporary.command, open->command.items);
    temporary.viewer = viewer_new(temporary.console, open, 0, &temporary.replies);
    terminal_set_route(terminal, post, &temporary);

    struct task_group *programs = task_group_new(task_loop(task));
    task_group_spawn(programs, run_programs, &temporary);
    host(task, &temporary);
    task_group_close(task, programs);

    list_remove(temporaries, &temporary.link);
    terminal_set_route(terminal, NULL, NULL);
    viewer_free(temporary.viewer);
    console_free(temporary.console);
    strings_free(&temporary.command);
    buf_free(&temporary.requests);
    buf_free(&temporary.replies);
}
