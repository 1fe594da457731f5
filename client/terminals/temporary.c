/* A terminal on the service's exec stream, with its console in this process. */
#include "client/sandbox/exec_stream.h"
#include "client/sandbox/gate.h"
#include "client/terminals/own_host.h"
#include "core/base/text.h"

#include <stdio.h>

enum { BACKLOG = 64 * 1024, DRAIN_MS = 200 };

#define LOGIN_SHELL                                                                                \
    "[ -n \"$LC_ALL$LC_CTYPE$LANG\" ] || export LANG=C.UTF-8; "                                    \
    "for s in \"$SHELL\" /bin/bash /bin/sh; do "                                                   \
    "case $s in */nologin | */false) continue ;; esac; "                                           \
    "if [ -x \"$s\" ]; then export SHELL=\"$s\"; exec \"$s\" -l; fi; done"

struct temporary {
    struct list_link link; /* among its sandbox's */
    struct terminal *terminal;
    struct strings command;
    char *directory; /* may be NULL */
    struct own_host host;

    struct exec_stream *stream; /* NULL between programs */
    int columns;                /* as the stream has them */
    int rows;
    struct task *reader;
    struct condition read_all;
    int exit_status; /* -1 unless the service gave one */
};

static void follow_size(struct own_host *host)
{
    struct temporary *temporary = CONTAINER_OF(host, struct temporary, host);
    const struct vt_screen *screen = console_screen(host->console);
    if (temporary->stream &&
        (screen->columns != temporary->columns || screen->rows != temporary->rows)) {
        temporary->columns = screen->columns;
        temporary->rows = screen->rows;
        exec_stream_resize(temporary->stream, (uint16_t)screen->rows, (uint16_t)screen->columns);
    }
}

static void write_input(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    struct buf bytes = {0};
    int result = 0;
    while (result == 0 && own_host_await_input(task, &temporary->host, &bytes) == 0) {
        exec_stream_send(temporary->stream, bytes.data, bytes.length);
        result = exec_stream_drain(task, temporary->stream, BACKLOG, CLOCK_NEVER, NULL);
    }
    buf_free(&bytes);
}

static bool is_asleep(const struct sandbox *sandbox)
{
    return sandbox_state_is_asleep(sandbox_state(sandbox));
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

static void read_output(struct task *task, void *argument)
{
    struct temporary *temporary = argument;
    int64_t deadline = CLOCK_NEVER;
    struct exec_event event;
    while (exec_stream_next(task, temporary->stream, deadline, &event, NULL) == 0) {
        if (event.kind == EXEC_EXIT) {
            temporary->exit_status = event.status & UINT8_MAX;
            deadline = clock_ms() + DRAIN_MS;
        } else {
            own_host_output(task, &temporary->host, event.bytes, event.length);
        }
    }
    temporary->reader = NULL;
    condition_signal(&temporary->read_all);
}

static int start_program(struct task *task, struct temporary *temporary, bool wakes,
                         struct error *error)
{
    struct sandbox *sandbox = temporary->terminal->sandbox;
    const struct vt_screen *screen = console_screen(temporary->host.console);
    temporary->columns = screen->columns;
    temporary->rows = screen->rows;
    char *root = sandbox_path(sandbox, "");
    struct strings argv = {0};
    if (temporary->directory && !text_equals(temporary->directory, root))
        strings_add_all(&argv,
                        (char *const[]){"/bin/sh", "-c", "cd -- \"$0\" 2>/dev/null; exec \"$@\"",
                                        temporary->directory, NULL});
    strings_add_all(&argv, temporary->command.count > 0
                               ? temporary->command.items
                               : (char *const[]){"/bin/sh", "-c", LOGIN_SHELL, NULL});
    const struct exec_start start = {
        .argv = argv.items,
        .environment = (char *const[]){"TERM=xterm-256color", "COLORTERM=truecolor",
                                       "TERM_PROGRAM=easel", NULL},
        .directory = root,
        .tty = true,
        .rows = (uint16_t)screen->rows,
        .columns = (uint16_t)screen->columns,
    };
    const struct access access = {wakes ? ACCESS_WAKES : ACCESS_QUIET, "a terminal"};
    int result = exec_stream_open(task, sandbox, &access, &start, &temporary->stream, error);
    strings_free(&argv);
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
    condition_signal(&temporary->host.attention);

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
        console_exited(temporary->host.console, temporary->exit_status);
        condition_signal(&temporary->host.attention);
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
    console_output(temporary->host.console, "\030\033c", strlen("\030\033c"), clock_ms());
    while (console_take_write(temporary->host.console, &dropped, SIZE_MAX) != CONSOLE_NOTHING)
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
        condition_signal(&temporary->host.attention);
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
    struct temporary temporary = {.terminal = terminal, .directory = mem_string(open->directory)};
    list_append(temporaries, &temporary.link);
    strings_add_all(&temporary.command, open->command.items);
    own_host_open(&temporary.host, terminal, follow_size);

    struct task_group *programs = task_group_new(task_loop(task));
    task_group_spawn(programs, run_programs, &temporary);
    own_host_run(task, &temporary.host);
    task_group_close(task, programs);

    list_remove(temporaries, &temporary.link);
    own_host_close(&temporary.host);
    strings_free(&temporary.command);
    free(temporary.directory);
}
