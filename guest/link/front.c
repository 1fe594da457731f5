#include "guest/link/front.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/unix_socket.h"
#include "core/wire/greeting.h"
#include "guest/folders.h"
#include "guest/link/demux.h"
#include "guest/link/handover.h"
#include "guest/link/holder.h"
#include "guest/link/start_marker.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { OPENING_MS = 120000 };

static int say_hello(struct error *error)
{
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) {
        cfmakeraw(&modes);
        modes.c_iflag &= ~(tcflag_t)(IXOFF | IXANY);
        if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes) < 0)
            return error_errno(error, "cannot make the terminal raw");
    }
    struct buf hello = {0};
    greeting_put_hello(&hello);
    const int result = file_write_all(STDOUT_FILENO, hello.data, hello.length, error);
    buf_free(&hello);
    return result;
}

static bool await_readable(int fd, int timeout_ms)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    int ready = 0;
    while ((ready = poll(&wanted, 1, timeout_ms)) < 0 && errno == EINTR)
        continue;
    return ready > 0;
}

/* Byte by byte, so that what follows the opening is still in the pipe for the holder. */
static int read_opening(struct opening *opening, struct error *error)
{
    struct buf input = {0};
    int result = -EAGAIN;
    while (result == -EAGAIN) {
        uint8_t byte = 0;
        if (await_readable(STDIN_FILENO, OPENING_MS) && read(STDIN_FILENO, &byte, 1) == 1) {
            buf_append_byte(&input, byte);
            result = greeting_take_opening(&input, opening, error);
        } else {
            result = error_set(error, ENODATA, "no client answered");
        }
    }
    buf_free(&input);
    return result;
}

/* A link is made whole or not at all, so of two first openings only one wins. */
static int claim_sandbox(const char *record, const char *sandbox, struct error *error)
{
    char claimed[GREETING_NAME_MAX + 1] = "";
    if (symlink(sandbox, record) == 0)
        return 0;
    if (errno != EEXIST || readlink(record, claimed, GREETING_NAME_MAX) < 0)
        return error_errno(error, "cannot record the sandbox's name");
    if (!text_equals(claimed, sandbox))
        return error_set(error, EPERM, "this machine is another sandbox than '%s'", sandbox);
    return 0;
}

/* Runs in a child. Its own child is nobody's, and in a session of its own. */
static _Noreturn void become_holder(const struct opening *opening, char *runtime_dir, int socket)
{
    setsid();
    if (fork() != 0)
        _exit(0);
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    /* Whatever else was inherited might keep the starter of this link waiting. */
    const int first_free = STDERR_FILENO + 1;
    dup2(socket, first_free);
    fcntl(first_free, F_SETFD, FD_CLOEXEC);
    close_range(first_free + 1, ~0U, 0);
    const int status = holder_run(opening, runtime_dir, first_free);
    free(runtime_dir);
    exit(status);
}

static int start_holder(const struct opening *opening, char *runtime_dir, int *socket,
                        struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a socket");
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        become_holder(opening, runtime_dir, ends[1]);
    }
    const int result = child < 0 ? error_errno(error, "cannot start a process") : 0;
    if (child > 0)
        waitpid(child, NULL, 0);
    close(ends[1]);
    *socket = ends[0];
    return result;
}

/* Unless the session to resume has begun, this sees to it that it never does. */
static bool forestall(const struct opening *opening)
{
    if (!opening->resume || opening->received > 0)
        return false;
    char *store = folders_store(opening->root);
    const enum start_marker marker = start_marker_decide(store, opening->resume, START_CANCELLED);
    free(store);
    return marker == START_CANCELLED;
}

/* Returns when the holder has finished with the pipe. */
static int hand_over(const struct opening *opening, bool is_shared, struct error *error)
{
    const bool is_unbegun = is_shared && forestall(opening);
    char *runtime_dir = NULL;
    int result = folders_runtime(opening->sandbox, opening->root, &runtime_dir, error);
    if (result < 0)
        return result;
    int socket = -1;
    char *path = handover_path(runtime_dir, opening->resume);
    const bool resumes =
        opening->resume && !is_unbegun && unix_socket_connect(path, &socket, NULL) == 0;
    free(path);
    if (!resumes)
        result = start_holder(opening, runtime_dir, &socket, error);

    const struct handover handover = {
        .read_fd = STDIN_FILENO,
        .write_fd = STDOUT_FILENO,
        .received = resumes ? opening->received : 0,
        .is_shared = is_shared,
        .is_unbegun = is_unbegun,
    };
    if (result == 0 && handover_send(socket, &handover) == 0)
        await_readable(socket, -1);
    file_close(&socket);
    free(runtime_dir);
    return result;
}

static void refuse(const char *reason)
{
    struct welcome welcome = {.kind = WELCOME_REFUSED};
    text_shorten(welcome.reason, sizeof welcome.reason, reason);
    struct buf out = {0};
    greeting_put_welcome(&out, &welcome);
    file_write_all(STDOUT_FILENO, out.data, out.length, NULL);
    buf_free(&out);
}

int front_main(int argc, char **argv)
{
    const char *record = argc == 3 && text_equals(argv[1], "--one-sandbox") ? argv[2] : NULL;
    const bool is_shared = argc == 2 && text_equals(argv[1], FRONT_SHARED_OPTION);
    if (argc != 1 && !record && !is_shared) {
        fputs("usage: easel-guest link [--one-sandbox FILE]\n", stderr);
        return 2;
    }
    struct error error = {0};
    struct opening opening;
    int result = is_shared ? 0 : say_hello(&error);
    if (result == 0)
        result = read_opening(&opening, &error);
    /* A garbled opening is the pipe's fault: the client tries another, and must not be refused. */
    if (result < 0 && result != -EPROTONOSUPPORT) {
        fprintf(stderr, "easel-guest: %s\n", error.text);
        return 1;
    }
    if (result == 0 && argc == 1 && opening.session == OPENING_SHARED)
        return demux_run(&opening);
    if (result == 0 && record)
        result = claim_sandbox(record, opening.sandbox, &error);
    if (result == 0)
        result = hand_over(&opening, is_shared, &error);
    if (result < 0)
        refuse(error.text);
    return result < 0;
}
