#include "core/task/lock.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <sys/file.h>

enum { LONGEST_PAUSE_MS = 32 };

int lock_try(const char *path, int *fd, struct error *error)
{
    int result = file_open_private(path, 0, fd, error);
    if (result == 0 && flock(*fd, LOCK_EX | LOCK_NB) < 0) {
        result = error_errno(error, "cannot lock %s", path);
        file_close(fd);
    }
    return result;
}

/* Polls, since a blocked flock could be neither cancelled nor given a deadline. */
int lock_acquire(struct task *task, const char *path, int64_t deadline, int *fd,
                 struct error *error)
{
    for (int64_t pause = 1;; pause = SMALLER(pause * 2, LONGEST_PAUSE_MS)) {
        const int result = lock_try(path, fd, error);
        if (result != -EAGAIN)
            return result;
        if (clock_ms() >= deadline)
            return error_set(error, ETIMEDOUT, "another easel process keeps %s locked", path);
        if (task_sleep(task, pause) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

bool lock_is_held(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    file_close(&fd);
    return held;
}
