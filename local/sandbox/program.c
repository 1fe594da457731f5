#include "local/sandbox/program.h"

#include "core/base/file.h"
#include "local/sandbox/spec.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    READ_SIZE = 48 * 1024,
    /* More than a pipe can hold, so only a child that goes on writing is cut short. */
    READ_AFTER_EXIT_LIMIT = 2 * 1024 * 1024,
    EXIT_GRACE_MS = 250,
};

struct program {
    struct jail *jail;
    int pid;
    int status; /* -1 while it runs */
    int exit_socket;
    int outputs[PROGRAM_STREAMS];
    struct io *any;      /* an epoll set of the three above */
    struct io *terminal; /* for typing */
    bool awaits_all_writers;
    size_t read_after_exit;
};

static int check(const struct program_options *options, struct error *error)
{
    if (!options->command || !*options->command)
        return error_set(error, EINVAL, "the request names no command");
    bool are_texts = !options->arguments || cJSON_IsArray(options->arguments);
    for (const cJSON *item = options->arguments ? options->arguments->child : NULL; item;
         item = item->next)
        are_texts = are_texts && cJSON_IsString(item);
    if (!are_texts)
        return error_set(error, EINVAL, "args must be a list of strings");
    const int result = spec_check_user(json_text(options->request, "user"), error);
    return result < 0 ? result
                      : spec_check_environment(json_member(options->request, "environment"), error);
}

static cJSON *order_of(const struct sandbox *sandbox, const struct program_options *options)
{
    cJSON *order = cJSON_CreateObject();
    cJSON *argv = cJSON_AddArrayToObject(order, "argv");
    cJSON_AddItemToArray(argv, cJSON_CreateString(options->command));
    for (const cJSON *item = options->arguments ? options->arguments->child : NULL; item;
         item = item->next)
        cJSON_AddItemToArray(argv, cJSON_CreateString(item->valuestring));
    cJSON_AddItemToObject(
        order, "environment",
        sandbox_environment(sandbox, json_member(options->request, "environment")));
    const char *cwd = json_text(options->request, "workingDirectory");
    cJSON_AddStringToObject(order, "cwd", cwd && *cwd ? cwd : "/");
    if (options->has_terminal) {
        cJSON_AddNumberToObject(order, "rows", options->rows);
        cJSON_AddNumberToObject(order, "columns", options->columns);
    }
    return order;
}

static void watch(const struct program *program, int operation, int fd)
{
    epoll_ctl(io_fd(program->any), operation, fd, &(struct epoll_event){.events = EPOLLIN});
}

static void stop_watching(const struct program *program, int *fd)
{
    if (*fd >= 0)
        watch(program, EPOLL_CTL_DEL, *fd);
    file_close(fd);
}

static int explain(int code, struct error *error)
{
    if (code == -ECONNRESET)
        return error_set(error, code, "the sandbox's init does not answer");
    if (code == -ENOTDIR)
        return error_set(error, EINVAL, "the working directory does not exist");
    return error_set(error, ESRCH, "cannot start the program: %s", strerror(-code));
}

int program_start(struct task *task, struct sandbox *sandbox, const struct program_options *options,
                  struct program **program, struct error *error)
{
    const int result = check(options, error);
    if (result < 0)
        return result;
    struct control_message answer;
    int exit_socket = -1;
    struct jail *jail = sandbox_jail(sandbox);
    /* Giving up here would leave a program that nobody can end. */
    task_shield(task);
    const int pid =
        jail_order(task, jail, CONTROL_SPAWN, order_of(sandbox, options), &answer, &exit_socket);
    task_unshield(task);
    if (pid < 0)
        return explain(pid, error);
    struct program *started = *program = MEM_NEW(struct program);
    *started = (struct program){
        .jail = jail,
        .pid = pid,
        .status = -1,
        .exit_socket = exit_socket,
        .outputs = {-1, -1},
    };
    started->awaits_all_writers = options->awaits_all_writers;
    started->any = io_adopt(task_loop(task), epoll_create1(EPOLL_CLOEXEC));
    watch(started, EPOLL_CTL_ADD, exit_socket);
    for (size_t i = 0; i < SMALLER(answer.fd_count, PROGRAM_STREAMS); i++)
        watch(started, EPOLL_CTL_ADD, started->outputs[i] = answer.fds[i]);
    if (options->has_terminal)
        started->terminal = io_adopt(task_loop(task), fcntl(answer.fds[0], F_DUPFD_CLOEXEC, 0));
    return 0;
}

static void take_exit(struct program *program)
{
    struct control_message message;
    const int result =
        program->exit_socket < 0 ? -EAGAIN : control_receive(program->exit_socket, &message);
    if (result == -EAGAIN)
        return;
    if (result == 0)
        program->status = message.number;
    control_close_fds(&message);
    stop_watching(program, &program->exit_socket);
}

static size_t take_output(const struct program *program, int *fd, struct buf *out)
{
    size_t taken = 0;
    while (*fd >= 0 && taken < READ_SIZE) {
        const ssize_t got = read(*fd, buf_reserve(out, READ_SIZE - taken), READ_SIZE - taken);
        if (got < 0 && errno == EAGAIN)
            break;
        if (got <= 0)
            stop_watching(program, fd);
        buf_commit(out, (size_t)LARGER(got, 0));
        taken += (size_t)LARGER(got, 0);
    }
    return taken;
}

int program_read(struct task *task, struct program *program, struct buf out[PROGRAM_STREAMS],
                 int64_t deadline)
{
    for (;;) {
        const bool has_output = program->outputs[0] >= 0 || program->outputs[1] >= 0;
        const bool is_draining =
            program->exit_socket < 0 && !(program->awaits_all_writers && has_output);
        const int waited = is_draining ? 0 : io_wait_readable(task, program->any, deadline);
        if (waited < 0)
            return waited;
        size_t taken = 0;
        for (size_t i = 0; i < PROGRAM_STREAMS; i++)
            if (program->read_after_exit < READ_AFTER_EXIT_LIMIT)
                taken += take_output(program, &program->outputs[i], &out[i]);
        if (is_draining && taken == 0)
            return program->status < 0 ? -ECONNRESET : -ENODATA;
        program->read_after_exit += is_draining ? taken : 0;
        take_exit(program);
        if (taken > 0)
            return 0;
    }
}

int program_status(const struct program *program)
{
    return program->status;
}

int program_type(struct task *task, struct program *program, struct buf *input, int64_t deadline)
{
    while (input->length > 0 && program->terminal && program->outputs[PROGRAM_STDOUT] >= 0) {
        const ssize_t put = write(io_fd(program->terminal), input->data, input->length);
        if (put < 0 && errno != EAGAIN)
            break;
        buf_consume(input, (size_t)LARGER(put, 0));
        const int waited = put < 0 ? io_wait_writable(task, program->terminal, deadline) : 0;
        if (waited < 0)
            return waited;
    }
    buf_truncate(input, 0);
    return 0;
}

void program_resize(struct program *program, int rows, int columns)
{
    const struct winsize size = {.ws_row = (uint16_t)rows, .ws_col = (uint16_t)columns};
    if (program->terminal && rows > 0 && columns > 0)
        ioctl(io_fd(program->terminal), TIOCSWINSZ, &size);
}

static void end(struct task *task, const struct program *program, int signal)
{
    cJSON *order = cJSON_CreateObject();
    cJSON_AddNumberToObject(order, "pid", program->pid);
    cJSON_AddNumberToObject(order, "signal", signal);
    task_shield(task);
    if (jail_order(task, program->jail, CONTROL_SIGNAL, order, NULL, NULL) == 0)
        io_wait_readable(task, program->any, clock_ms() + EXIT_GRACE_MS);
    task_unshield(task);
}

void program_close(struct task *task, struct program *program, int signal)
{
    if (!program)
        return;
    io_close(program->terminal);
    for (size_t i = 0; i < PROGRAM_STREAMS; i++)
        stop_watching(program, &program->outputs[i]);
    take_exit(program);
    if (program->exit_socket >= 0)
        end(task, program, signal);
    file_close(&program->exit_socket);
    io_close(program->any);
    free(program);
}
