/* A terminal whose program runs on the laptop, for as long as this process has it open. */
#include "client/terminals/own_host.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/io.h"
#include "core/task/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/*
 * Opening the terminal makes it the session's own. The directory is entered here and not before the
 * exec, where a sandbox that is slow to answer would stop the whole screen.
 */
#define LAUNCH "exec <\"$0\" >\"$0\" 2>&1; cd -- \"$1\"; shift; exec \"$@\""

enum { READ_MAX = 64 * 1024, DRAIN_MS = 50, HANGUP_MS = 1000 };

struct laptop {
    struct own_host host;
    struct strings command;
    char *directory;
    struct io *pty;
    int peer; /* held, so that output does not end before the program has opened it */
    struct process *process;
};

static void follow_size(struct own_host *host)
{
    const struct laptop *laptop = CONTAINER_OF(host, struct laptop, host);
    const struct vt_screen *screen = console_screen(host->console);
    const struct winsize size = {.ws_col = (uint16_t)screen->columns,
                                 .ws_row = (uint16_t)screen->rows};
    if (laptop->pty)
        ioctl(io_fd(laptop->pty), TIOCSWINSZ, &size);
}

static int open_pty(uv_loop_t *loop, struct laptop *laptop, char path[PATH_MAX],
                    struct error *error)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (master >= 0)
        laptop->pty = io_adopt(loop, master);
    if (master < 0 || unlockpt(master) < 0 || ptsname_r(master, path, PATH_MAX) != 0 ||
        (laptop->peer = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
        tcgetattr(master, &settings) < 0)
        return error_errno(error, "cannot open a pseudo-terminal on the laptop");
    settings.c_iflag |= IUTF8;
    tcsetattr(master, TCSANOW, &settings);
    follow_size(&laptop->host);
    return 0;
}

static void make_environment(struct strings *environment)
{
    static const char *const OUTER[] = {"COLUMNS=", "LINES=", "TMUX=", "TMUX_PANE="};
    for (char **setting = environ; *setting; setting++) {
        bool is_outer = false;
        for (size_t i = 0; i < COUNT_OF(OUTER); i++)
            is_outer |= text_starts_with(*setting, OUTER[i]);
        if (!is_outer)
            strings_add(environment, *setting);
    }
    strings_set_variable(environment, mem_string("TERM=xterm-256color"));
    strings_set_variable(environment, mem_string("COLORTERM=truecolor"));
    strings_set_variable(environment, mem_string("TERM_PROGRAM=easel"));
}

static int start(struct task *task, struct laptop *laptop, struct error *error)
{
    struct terminal *terminal = laptop->host.terminal;
    char *located = terminal->locate(task, terminal->context);
    char *directory = laptop->directory ? laptop->directory : located;
    char *shell = terminal->shell ? terminal->shell : getenv("SHELL");
    char path[PATH_MAX] = "";
    int result = task_is_cancelled(task) ? error_set(error, ECANCELED, "closed")
                                         : open_pty(task_loop(task), laptop, path, error);
    struct strings argv = {0};
    struct strings environment = {0};
    strings_add_all(&argv,
                    (char *[]){"/bin/sh", "-c", LAUNCH, path, directory ? directory : ".", NULL});
    strings_add_all(&argv, laptop->command.count > 0
                               ? laptop->command.items
                               : (char *[]){shell && *shell ? shell : "/bin/sh", NULL});
    make_environment(&environment);
    const struct process_options options = {.argv = argv.items,
                                            .environment = environment.items,
                                            .directory = places_home(),
                                            .streams = {-1, -1, -1},
                                            .own_session = true};
    if (result == 0)
        result = process_start(task_loop(task), &options, &laptop->process, error);
    strings_free(&environment);
    strings_free(&argv);
    free(located);
    return result;
}

static void note_foreground(struct laptop *laptop)
{
    const pid_t group = tcgetpgrp(io_fd(laptop->pty));
    char *name_path = mem_format("/proc/%d/comm", group);
    char *cwd_path = mem_format("/proc/%d/cwd", group);
    char cwd[TERM_CWD_MAX + 1] = "";
    struct buf name = {0};
    if (file_read(name_path, PATH_MAX, &name, NULL) == 0 &&
        readlink(cwd_path, cwd, TERM_CWD_MAX) > 0)
        console_set_foreground(laptop->host.console, text_trim(buf_text(&name)), cwd,
                               group == process_id(laptop->process));
    buf_free(&name);
    free(cwd_path);
    free(name_path);
}

static void read_output(struct task *task, void *argument)
{
    struct laptop *laptop = argument;
    struct buf output = {0};
    while (io_read(task, laptop->pty, &output, READ_MAX, CLOCK_NEVER, NULL) == 0) {
        note_foreground(laptop);
        own_host_output(task, &laptop->host, output.data, output.length);
        buf_truncate(&output, 0);
    }
    buf_free(&output);
}

static void write_input(struct task *task, void *argument)
{
    struct laptop *laptop = argument;
    struct buf bytes = {0};
    while (own_host_await_input(task, &laptop->host, &bytes) == 0)
        io_write(task, laptop->pty, bytes.data, bytes.length, CLOCK_NEVER, NULL);
    buf_free(&bytes);
}

static void run_program(struct task *task, void *argument)
{
    struct laptop *laptop = argument;
    struct terminal *terminal = laptop->host.terminal;
    struct error error;
    if (start(task, laptop, &error) < 0) {
        terminal_become(terminal, TERMINAL_GONE, error.text);
        condition_signal(&laptop->host.attention);
        return;
    }
    terminal->reachable = true;
    terminal_become(terminal, TERMINAL_LIVE, NULL);
    inputs_flush(terminal);
    struct task_group *pumps = task_group_new(task_loop(task));
    task_group_spawn(pumps, write_input, laptop);
    task_group_spawn(pumps, read_output, laptop);
    int status = 0;
    if (process_wait(task, laptop->process, CLOCK_NEVER, &status) == 0) {
        file_close(&laptop->peer);
        task_group_wait(task, pumps, 1, clock_ms() + DRAIN_MS);
        console_exited(laptop->host.console, status);
        condition_signal(&laptop->host.attention);
    }
    task_group_close(task, pumps);
}

/* Closing the terminal is the hangup, on which an editor saves what it can. */
static void hang_up(struct task *task, struct laptop *laptop)
{
    int status = 0;
    file_close(&laptop->peer);
    io_close(laptop->pty);
    task_shield(task);
    if (laptop->process)
        process_wait(task, laptop->process, clock_ms() + HANGUP_MS, &status);
    task_unshield(task);
    process_close(task, laptop->process);
}

void laptop_run(struct task *task, struct terminal *terminal)
{
    struct laptop laptop = {.directory = mem_string(terminal->open.directory), .peer = -1};
    snprintf(terminal->open.name, sizeof(terminal->open.name), "laptop");
    strings_add_all(&laptop.command, terminal->open.command.items);
    own_host_open(&laptop.host, terminal, follow_size);
    struct task_group *program = task_group_new(task_loop(task));
    task_group_spawn(program, run_program, &laptop);
    own_host_run(task, &laptop.host);
    task_group_close(task, program);
    own_host_close(&laptop.host);
    hang_up(task, &laptop);
    strings_free(&laptop.command);
    free(laptop.directory);
}
