#include "guest/files/pidlock.h"

#include "core/base/file.h"
#include "core/task/task.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STATUS_SIZE_MAX = 4096,
    STALE_MS = 600000, /* its pid may belong to another process by now */
};

/* A process that was killed and that nobody reaps still answers to kill(). */
static bool is_alive(pid_t pid)
{
    char *path = mem_format("/proc/%d/stat", (int)pid);
    struct buf text = {0};
    file_read(path, STATUS_SIZE_MAX, &text, NULL);
    const bool is_zombie = strstr(buf_text(&text), ") Z ") != NULL;
    buf_free(&text);
    free(path);
    return pid > 0 && pid != getpid() && !is_zombie && (kill(pid, 0) == 0 || errno == EPERM);
}

static bool is_abandoned(const char *path)
{
    char holder[24] = "";
    struct stat status;
    if (readlink(path, holder, sizeof holder - 1) < 0 || lstat(path, &status) < 0)
        return errno == EINVAL;
    return !is_alive((pid_t)strtol(holder, NULL, 10)) ||
           clock_wall_ms() - status.st_mtime * 1000 > STALE_MS;
}

int pidlock_take(const char *path)
{
    char pid[24];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    while (symlink(pid, path) < 0) {
        if (errno != EEXIST)
            return -errno;
        if (!is_abandoned(path) || unlink(path) < 0)
            return -EBUSY;
    }
    return 0;
}
