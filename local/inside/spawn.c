#include "local/inside/spawn.h"

#include "core/base/mem.h"
#include "core/base/session.h"
#include "local/common/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Returns a NULL-ended vector that borrows the strings of `array`. */
static char **vector_of(const cJSON *array)
{
    char **vector = mem_alloc((size_t)cJSON_GetArraySize(array) + 1, sizeof *vector);
    size_t count = 0;
    for (const cJSON *item = array->child; item; item = item->next)
        vector[count++] = item->valuestring;
    return vector;
}

static int attach_terminal(const cJSON *arguments, posix_spawn_file_actions_t *actions,
                           struct control_message *answer)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (master < 0)
        return -errno;
    answer->fds[answer->fd_count++] = master;
    struct winsize size = {
        .ws_row = (unsigned short)json_integer(arguments, "rows", 0),
        .ws_col = (unsigned short)json_integer(arguments, "columns", 0),
    };
    char name[32];
    struct termios modes;
    if (unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
        ptsname_r(master, name, sizeof name) != 0 || tcgetattr(master, &modes) < 0)
        return -errno;
    modes.c_iflag |= IUTF8;
    (void)tcsetattr(master, TCSANOW, &modes);
    /* Opened by the new session's leader, it becomes the controlling terminal. */
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, name, O_RDWR, 0);
    posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDERR_FILENO);
    return 0;
}

static int attach_pipes(posix_spawn_file_actions_t *actions, struct control_message *answer,
                        struct control_message *child_ends)
{
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -errno;
        (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
        answer->fds[answer->fd_count++] = ends[0];
        child_ends->fds[child_ends->fd_count++] = ends[1];
        posix_spawn_file_actions_adddup2(actions, ends[1], stream);
    }
    return 0;
}

static int launch(const cJSON *arguments, const posix_spawn_file_actions_t *actions)
{
    char **argv = vector_of(json_member(arguments, "argv"));
    char **own_environment = environ;
    /* posix_spawnp searches the PATH of its caller. */
    environ = vector_of(json_member(arguments, "environment"));
    const pid_t pid = argv[0] ? session_start(argv[0], argv, environ, actions) : -EINVAL;
    free(environ);
    environ = own_environment;
    free(argv);
    return pid;
}

int spawn_program(const cJSON *arguments, struct control_message *answer)
{
    int cwd = open(json_text(arguments, "cwd"), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (cwd < 0)
        return -ENOTDIR;
    struct control_message child_ends = {.fd_count = 1, .fds = {cwd}};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, cwd);
    int result = cJSON_HasObjectItem(arguments, "rows")
                     ? attach_terminal(arguments, &actions, answer)
                     : attach_pipes(&actions, answer, &child_ends);
    if (result == 0)
        result = launch(arguments, &actions);
    if (result < 0)
        control_close_fds(answer);
    control_close_fds(&child_ends);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}
