/* A shell that sees its child stop reports a stopped job and takes the terminal back. So a process
 * is stopped only once its parent is, and continued before its parent. */
#include "local/inside/freeze.h"

#include "core/base/clock.h"
#include "core/base/mem.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 3000,
    TIMEOUT_PER_PROCESS_MS = 500,
    LOOK_AGAIN_US = 100,
};

struct process {
    pid_t pid;
    bool was_running;
};

struct freeze {
    struct process *handled; /* Parents before their children. */
    size_t count;
    bool was_forced;
};

struct process_status {
    char state;
    pid_t parent;
};

static bool read_status(pid_t pid, struct process_status *status)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(text, ')');
    if (!name_end || strlen(name_end) < sizeof ") S 0")
        return false;
    status->state = name_end[2];
    status->parent = (pid_t)strtol(name_end + 3, NULL, 10);
    return true;
}

static bool is_handled(const struct freeze *freeze, pid_t pid)
{
    for (size_t i = 0; i < freeze->count; i++)
        if (freeze->handled[i].pid == pid)
            return true;
    return pid <= 1;
}

static void stop_and_wait(pid_t pid)
{
    kill(pid, SIGSTOP);
    int64_t deadline = clock_ms() + TIMEOUT_PER_PROCESS_MS;
    struct process_status status;
    while (read_status(pid, &status) && !strchr("TtZX", status.state) && clock_ms() < deadline)
        usleep(LOOK_AGAIN_US);
}

static void handle(struct freeze *freeze, pid_t pid, char state)
{
    bool was_running = !strchr("Tt", state);
    if (was_running)
        stop_and_wait(pid);
    freeze->handled = mem_resize(freeze->handled, freeze->count + 1, sizeof *freeze->handled);
    freeze->handled[freeze->count++] = (struct process){pid, was_running};
}

/* Stops each process whose parent is stopped. Returns whether it met any that was still to do. */
static bool sweep(struct freeze *freeze, int64_t deadline)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return true;
    bool met_any = false;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (is_handled(freeze, pid))
            continue;
        met_any = true;
        struct process_status status;
        if (clock_ms() < deadline && read_status(pid, &status) && is_handled(freeze, status.parent))
            handle(freeze, pid, status.state);
    }
    closedir(proc);
    return met_any;
}

struct freeze *freeze_all(void)
{
    struct freeze *freeze = MEM_NEW(struct freeze);
    int64_t deadline = clock_ms() + TIMEOUT_MS;
    while (!freeze->was_forced && sweep(freeze, deadline))
        freeze->was_forced = clock_ms() >= deadline;
    /* Processes that multiply faster than the sweeps go are stopped all at once. */
    if (freeze->was_forced)
        kill(-1, SIGSTOP);
    return freeze;
}

void freeze_thaw(struct freeze *freeze)
{
    for (size_t i = freeze->count; i-- > 0;)
        if (freeze->handled[i].was_running)
            kill(freeze->handled[i].pid, SIGCONT);
    if (freeze->was_forced)
        kill(-1, SIGCONT);
    free(freeze->handled);
    free(freeze);
}
