#include "guest/terminals/hosted.h"

#include "core/base/file.h"
#include "core/task/io.h"
#include "core/term/predictor.h"
#include "guest/processes.h"
#include "guest/terminals/connection.h"
#include "guest/work.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_MAX = 64 * 1024,
    BUFFERED_MAX = 256 * 1024, /* more than any kernel holds for a pty */
    WRITE_MAX = 16 * 1024,
    THINKING_MS = 500, /* how often a program that says it works is noted as work */
    DRAIN_MS = 300,    /* for output of a program that has exited and left children behind */
    UNREAD_MS = 3000,  /* how long a pause waits for the program to take its input in */
    HANGUP_MS = 1000,  /* before a program that ignores the hangup is killed */
    LOOK_MS = 10,
    TTY_LOOK_MS = 50,
    SIGNAL_STATUS = 128,
};

/* Nothing announces that echo was turned off, so it is looked at while screens may predict. */
static int64_t follow_tty(struct hosted *hosted)
{
    const enum sync_tty tty = hosted->pty ? program_tty(&hosted->program) : SYNC_TTY_UNKNOWN;
    const int64_t now = clock_ms();
    console_set_tty(hosted->console, tty);
    return tty == SYNC_TTY_LINE && now < hosted->typed_at + PREDICTOR_LINE_TRUST_MS
               ? now + TTY_LOOK_MS
               : CLOCK_NEVER;
}

static void excuse(struct hosted *hosted, pid_t pid)
{
    if (pid != hosted->excused && hosted->excused)
        processes_excuse(hosted->daemon->runtime_dir, hosted->excused, false);
    if (pid != hosted->excused && pid)
        processes_excuse(hosted->daemon->runtime_dir, pid, true);
    hosted->excused = pid;
}

/* A program that has stated its status is taken at its word. Returns when to do so again. */
static int64_t settle_work(struct hosted *hosted)
{
    const struct term_status *status = console_status(hosted->console);
    const bool has_spoken = hosted->pty && status->source >= TERM_SOURCE_RULE;
    const bool works = has_spoken && status->state == TERM_STATE_WORKING;
    excuse(hosted,
           has_spoken && !works && !hosted->foreground.is_heir ? hosted->foreground.group : 0);
    if (works)
        work_note(hosted->daemon->work);
    return works ? clock_ms() + THINKING_MS : CLOCK_NEVER;
}

void hosted_settle(struct hosted *hosted)
{
    struct console *console = hosted->console;
    const int64_t tty_due = follow_tty(hosted);
    int64_t due = console_settle(console, clock_ms());
    due = SMALLER(due, tty_due);
    due = SMALLER(due, SMALLER(hosted->foreground.due, hosted->drained_by));
    turns_follow(&hosted->turns, hosted->daemon->tasks, console_status(console));
    const int64_t work_due = settle_work(hosted);
    due = SMALLER(due, work_due);
    if (due < hosted->alarm) {
        hosted->alarm = due;
        condition_signal(&hosted->attention);
    }
    const struct vt_screen *screen = console_screen(console);
    if (hosted->pty && (screen->columns != hosted->columns || screen->rows != hosted->rows)) {
        hosted->columns = screen->columns;
        hosted->rows = screen->rows;
        program_resize(&hosted->program, screen->columns, screen->rows);
    }
    if (console_has_write(console))
        condition_signal(&hosted->writable);
    LIST_EACH (connection, &hosted->connections, struct connection, link)
        connection_flush(connection);
    if (hosted->listed_version != console_status_version(console)) {
        hosted->listed_version = console_status_version(console);
        connection_roster_changed(hosted->daemon);
    }
}

static void read_output(struct task *task, void *argument)
{
    struct hosted *hosted = argument;
    struct buf output = {0};
    while (io_read(task, hosted->pty, &output, READ_MAX, CLOCK_NEVER, NULL) == 0) {
        hosted->has_answered = true;
        if (console_awaits_echo(hosted->console) && !program_has_unread(&hosted->program))
            console_input_was_read(hosted->console);
        if (foreground_output(&hosted->foreground, &hosted->program, hosted->console, &output))
            work_note(hosted->daemon->work);
        buf_truncate(&output, 0);
        hosted_settle(hosted);
    }
    buf_free(&output);
    hosted->output_ended = true;
    condition_signal(&hosted->attention);
}

/* A program that asks for pastes shows them, and until then may take Enter for a part of one. */
static bool is_taking_input(const struct hosted *hosted)
{
    const bool shows_pastes =
        console_screen(hosted->console)->modes.flags & VT_MODE_BRACKETED_PASTE;
    return program_has_unread(&hosted->program) || (shows_pastes && !hosted->has_answered);
}

/* A busy program would otherwise read both sides of the pause at once. */
static void pause_input(struct task *task, const struct hosted *hosted)
{
    int64_t deadline = clock_ms() + UNREAD_MS;
    while (task_sleep(task, LOOK_MS) == 0 && is_taking_input(hosted) && clock_ms() < deadline)
        continue;
    task_sleep(task, CONSOLE_PAUSE_MS);
}

static void note_input(struct hosted *hosted, const struct buf *bytes)
{
    const uint8_t last = bytes->data[bytes->length - 1];
    hosted->has_answered = false;
    hosted->typed_at = last >= ' ' ? clock_ms() : 0;
    if (memchr(bytes->data, '\r', bytes->length)) {
        foreground_expect_change(&hosted->foreground);
        turns_note_prompt(&hosted->turns);
    }
}

static void write_input(struct task *task, void *argument)
{
    struct hosted *hosted = argument;
    struct buf bytes = {0};
    while (!task_is_cancelled(task)) {
        enum console_write next = console_take_write(hosted->console, &bytes, WRITE_MAX);
        if (next == CONSOLE_BYTES)
            note_input(hosted, &bytes);
        if (next == CONSOLE_BYTES)
            io_write(task, hosted->pty, bytes.data, bytes.length, CLOCK_NEVER, NULL);
        else if (next == CONSOLE_PAUSE)
            pause_input(task, hosted);
        else
            condition_wait(task, &hosted->writable, CLOCK_NEVER);
    }
    buf_free(&bytes);
}

void hosted_reap(struct hosted *hosted)
{
    int status = 0;
    if (hosted->reaped || waitpid(hosted->program.pid, &status, WNOHANG) <= 0)
        return;
    hosted->reaped = true;
    file_close(&hosted->program.peer);
    hosted->exit_status =
        WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    hosted->drained_by = clock_ms() + DRAIN_MS;
    condition_signal(&hosted->attention);
}

void hosted_kill(struct hosted *hosted)
{
    hosted->killed = true;
    condition_signal(&hosted->attention);
}

/* Waits for the next thing that is due. False once the terminal is to end. */
static bool keep_time(struct task *task, struct hosted *hosted)
{
    if (hosted->pty && hosted->foreground.due <= clock_ms())
        foreground_look(&hosted->foreground, &hosted->program, hosted->console);
    hosted->alarm = CLOCK_NEVER;
    hosted_settle(hosted);
    return !hosted->killed && condition_wait(task, &hosted->attention, hosted->alarm) != -ECANCELED;
}

static bool has_finished(const struct hosted *hosted)
{
    return hosted->reaped && (hosted->output_ended || hosted->drained_by <= clock_ms());
}

/* The time for draining may have passed while this process was frozen or starved. */
static void read_rest(struct hosted *hosted)
{
    uint8_t bytes[WRITE_MAX];
    ssize_t got = 0;
    for (ssize_t total = 0; total < BUFFERED_MAX; total += got) {
        got = read(hosted->program.master, bytes, sizeof(bytes));
        if (got <= 0)
            return;
        console_output(hosted->console, bytes, (size_t)got, clock_ms());
    }
}

static void signal_groups(const struct hosted *hosted, pid_t foreground, int number)
{
    if (!hosted->reaped)
        kill(-hosted->program.pid, number);
    if (foreground > 1)
        kill(-foreground, number);
}

static bool await_end(struct task *task, struct hosted *hosted, pid_t foreground)
{
    int64_t deadline = clock_ms() + HANGUP_MS;
    for (;;) {
        hosted_reap(hosted);
        if (hosted->reaped && (foreground <= 1 || kill(-foreground, 0) < 0))
            return true;
        if (clock_ms() >= deadline || task_sleep(task, LOOK_MS) < 0)
            return false;
    }
}

static void close_program(struct task *task, struct hosted *hosted)
{
    pid_t foreground = tcgetpgrp(hosted->program.master);
    io_close(hosted->pty);
    hosted->pty = NULL;
    file_close(&hosted->program.peer);
    if (!hosted->reaped) {
        signal_groups(hosted, foreground, SIGHUP);
        signal_groups(hosted, foreground, SIGCONT);
        if (!await_end(task, hosted, foreground) && !task_is_cancelled(task)) {
            signal_groups(hosted, foreground, SIGKILL);
            await_end(task, hosted, 0);
        }
    }
    hosted->foreground.due = hosted->drained_by = CLOCK_NEVER;
}

static void forget(struct hosted *hosted)
{
    struct daemon *daemon = hosted->daemon;
    LIST_EACH (connection, &hosted->connections, struct connection, link) {
        connection_leave(connection);
        connection_refuse(connection, TERM_REFUSAL_KILLED, "this terminal was killed");
    }
    list_remove(&daemon->terminals, &hosted->link);
    turns_free(&hosted->turns);
    console_free(hosted->console);
    free(hosted);
    connection_roster_changed(daemon);
    condition_signal(&daemon->one_left);
}

static void supervise(struct task *task, void *argument)
{
    struct hosted *hosted = argument;
    struct task_group *pumps = task_group_new(task_loop(task));
    task_group_spawn(pumps, read_output, hosted);
    task_group_spawn(pumps, write_input, hosted);
    hosted_reap(hosted);
    while (!has_finished(hosted) && keep_time(task, hosted))
        continue;
    task_group_close(task, pumps);
    read_rest(hosted);
    close_program(task, hosted);
    if (!hosted->killed && hosted->reaped)
        console_exited(hosted->console, hosted->exit_status);
    while (keep_time(task, hosted))
        continue;
    forget(hosted);
}

int hosted_create(struct daemon *daemon, const struct term_open *open, const char *directory,
                  struct hosted **hosted, struct error *error)
{
    struct console *console = console_new(open);
    const struct vt_screen *screen = console_screen(console);
    const int64_t started = clock_ms();
    struct program program;
    int result = program_start(open, directory, screen->columns, screen->rows, &program, error);
    if (result < 0) {
        console_free(console);
        return result;
    }
    *hosted = MEM_NEW(struct hosted);
    **hosted = (struct hosted){
        .daemon = daemon,
        .console = console,
        .program = program,
        .started = started,
        .pty = io_adopt(daemon->loop, program.master),
        .columns = screen->columns,
        .rows = screen->rows,
        .drained_by = CLOCK_NEVER,
        .turns = {.root = mem_string(directory), .not_before = started},
    };
    foreground_start(&(*hosted)->foreground, &program, console);
    list_append(&daemon->terminals, &(*hosted)->link);
    task_group_spawn(daemon->tasks, supervise, *hosted);
    work_note(daemon->work);
    return 0;
}
