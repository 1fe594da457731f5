#include "guest/processes.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"
#include "guest/folders.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXCUSE_PREFIX "waiting-"

/* Columns of /proc/PID/stat, numbered as proc(5) does. */
enum { PARENT = 4, SESSION = 6, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME, CHILD_USER, CHILD_SYSTEM };
enum { KERNEL_THREAD_FLAG = 0x00200000, STAT_SIZE_MAX = 4096, KILL_PASSES = 16, NAME_SIZE = 64 };

struct process_stat {
    pid_t pid;
    char name[NAME_SIZE];
    bool is_guest;
    int64_t column[CHILD_SYSTEM + 1];
};

static bool parse_stat(char *text, struct process_stat *stat)
{
    const char *name = strchr(text, '(');
    char *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < strlen(") R "))
        return false;
    stat->pid = (pid_t)strtol(text, NULL, 10);
    snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(at - name - 1), name + 1);
    stat->is_guest = text_starts_with(name + 1, GUEST_NAME_PREFIX);
    at += strlen(") R ");
    for (size_t i = PARENT; i < COUNT_OF(stat->column); i++)
        stat->column[i] = strtoll(at, &at, 10);
    return !(stat->column[FLAGS] & KERNEL_THREAD_FLAG);
}

static void visit_all(void (*visit)(void *context, const struct process_stat *stat), void *context)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return;
    struct buf text = {0};
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] < '1' || entry->d_name[0] > '9')
            continue;
        char *path = mem_format("/proc/%s/stat", entry->d_name);
        struct process_stat stat;
        if (file_read(path, STAT_SIZE_MAX, &text, NULL) == 0 && parse_stat(buf_text(&text), &stat))
            visit(context, &stat);
        buf_truncate(&text, 0);
        free(path);
    }
    buf_free(&text);
    closedir(listing);
}

/* An empty file of this name is how the daemon tells each link. */
static char *excuse_path(const char *runtime_dir, pid_t pid)
{
    return mem_format("%s/" EXCUSE_PREFIX "%d", runtime_dir, pid);
}

void processes_excuse(const char *runtime_dir, pid_t pid, bool is_excused)
{
    char *path = excuse_path(runtime_dir, pid);
    int fd = -1;
    if (is_excused)
        file_open_private(path, 0, &fd, NULL);
    else
        unlink(path);
    file_close(&fd);
    free(path);
}

void processes_excuse_none(const char *runtime_dir)
{
    folders_sweep(runtime_dir, EXCUSE_PREFIX, -1);
}

struct tally {
    const char *runtime_dir;
    int64_t ticks;
};

static void add_ticks(void *context, const struct process_stat *stat)
{
    struct tally *tally = context;
    char *excuse = excuse_path(tally->runtime_dir, stat->pid);
    tally->ticks += stat->column[CHILD_USER] + stat->column[CHILD_SYSTEM];
    if (!stat->is_guest && access(excuse, F_OK) < 0)
        tally->ticks += stat->column[USER_TIME] + stat->column[SYSTEM_TIME];
    free(excuse);
}

int64_t processes_busy_ms(const char *runtime_dir)
{
    struct tally tally = {.runtime_dir = runtime_dir};
    visit_all(add_ticks, &tally);
    return tally.ticks * 1000 / sysconf(_SC_CLK_TCK);
}

static void add_sockets(void *owners, const struct process_stat *stat)
{
    char *path = mem_format("/proc/%d/fd", stat->pid);
    DIR *listing = opendir(path);
    free(path);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        char target[NAME_SIZE] = "";
        if (readlinkat(dirfd(listing), entry->d_name, target, sizeof(target) - 1) < 0 ||
            !text_starts_with(target, "socket:["))
            continue;
        const uint64_t inode = strtoull(target + strlen("socket:["), NULL, 10);
        if (!map_get(owners, &inode, sizeof(inode)))
            map_put(owners, &inode, sizeof(inode), mem_string(stat->name));
    }
    closedir(listing);
}

struct map *processes_socket_owners(void)
{
    struct map *owners = map_new();
    visit_all(add_sockets, owners);
    return owners;
}

struct family {
    pid_t leader;
    pid_t *members;
    size_t count;
    size_t capacity;
};

static bool is_member(const struct family *family, int64_t pid)
{
    for (size_t i = 0; i < family->count; i++) {
        if (family->members[i] == pid)
            return true;
    }
    return false;
}

/* Members are stopped as they are found, so that none forks or is orphaned during the search. */
static void gather(void *context, const struct process_stat *stat)
{
    struct family *family = context;
    const bool belongs =
        stat->column[SESSION] == family->leader || is_member(family, stat->column[PARENT]);
    if (!belongs || is_member(family, stat->pid))
        return;
    kill(stat->pid, SIGSTOP);
    family->members =
        mem_grow(family->members, &family->capacity, family->count + 1, sizeof(pid_t));
    family->members[family->count++] = stat->pid;
}

void processes_kill_session(pid_t leader)
{
    struct family family = {.leader = leader};
    for (int pass = 0; pass < KILL_PASSES; pass++) {
        const size_t before = family.count;
        visit_all(gather, &family);
        if (family.count == before)
            break;
    }
    kill(-leader, SIGKILL);
    for (size_t i = 0; i < family.count; i++)
        kill(family.members[i], SIGKILL);
    free(family.members);
}
