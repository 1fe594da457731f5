#include "guest/files/receipts.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "guest/files/call.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_SIZE_MAX = 64 * 1024 * 1024,
    WORTH_DROPPING = 16 * 1024, /* bytes of receipts that no batch can ask for again */
    LOCK_POLL_MS = 5,
    LOCK_STALE_MS = 600000, /* its pid may belong to another process by now */
};

struct receipts {
    char *path;
    char *lock_path;
    bool is_locked;
    uint64_t first;
    /* What the file held when it had this inode and size. */
    ino_t inode;
    off_t size;
    struct map *results;
    uint64_t newest;
    size_t stale_bytes;
    bool is_torn; /* its last line has no end */
};

struct receipts *receipts_open(const struct guest *guest, uint64_t journal, uint64_t first)
{
    char *folder = call_store_folder(guest, "receipts-1");
    struct receipts *receipts = MEM_NEW(struct receipts);
    receipts->path = mem_format("%s/%016" PRIx64, folder, journal);
    receipts->lock_path = mem_format("%s.lock", receipts->path);
    receipts->first = first;
    receipts->results = map_new();
    free(folder);
    return receipts;
}

void receipts_close(struct receipts *receipts)
{
    map_free(receipts->results, free);
    free(receipts->lock_path);
    free(receipts->path);
    free(receipts);
}

static void remember(struct receipts *receipts, uint64_t number, int refusal, enum file_kept kept)
{
    receipts->newest = LARGER(receipts->newest, number);
    if (number < receipts->first)
        return;
    struct file_result *result = MEM_NEW(struct file_result);
    *result = (struct file_result){.refusal = refusal, .kept = kept};
    free(map_put(receipts->results, &number, sizeof number, result));
}

static void parse(struct receipts *receipts, char *text)
{
    receipts->stale_bytes = 0;
    char *line = text;
    for (char *end = strchr(line, '\n'); end; line = end + 1, end = strchr(line, '\n')) {
        *end = '\0';
        char *at = line;
        const uint64_t number = strtoull(at, &at, 10);
        const uint64_t refusal = strtoull(at, &at, 10);
        if (refusal <= EHWPOISON && at[0] == ' ' && at[1] >= '0' && at[1] <= '0' + KEPT_CONFLICT)
            remember(receipts, number, (int)refusal, (enum file_kept)(at[1] - '0'));
        if (receipts->newest < receipts->first)
            receipts->stale_bytes = (size_t)(line - text);
    }
    receipts->is_torn = line[0] != '\0';
}

static void note_identity(struct receipts *receipts, const struct stat *status)
{
    receipts->inode = status->st_ino;
    receipts->size = status->st_size;
}

static void refresh(struct receipts *receipts)
{
    struct stat status;
    if (stat(receipts->path, &status) < 0 ||
        (status.st_ino == receipts->inode && status.st_size == receipts->size))
        return;
    note_identity(receipts, &status);
    struct buf text = {0};
    file_read(receipts->path, FILE_SIZE_MAX, &text, NULL);
    parse(receipts, buf_text(&text));
    buf_free(&text);
}

/* The newest of the old ones stays, since it answers for all below it. */
static void drop_stale(struct receipts *receipts)
{
    struct buf text = {0};
    const size_t stale = receipts->stale_bytes;
    if (stale >= WORTH_DROPPING && file_read(receipts->path, FILE_SIZE_MAX, &text, NULL) == 0 &&
        text.length > stale)
        file_replace(receipts->path, text.data + stale, text.length - stale, NULL);
    receipts->stale_bytes = 0;
    buf_free(&text);
}

/* A process that was killed and that nobody reaps still answers to kill(). */
static bool is_alive(pid_t pid)
{
    char *path = mem_format("/proc/%d/stat", (int)pid);
    struct buf text = {0};
    file_read(path, FILE_SIZE_MAX, &text, NULL);
    const bool is_zombie = strstr(buf_text(&text), ") Z ") != NULL;
    buf_free(&text);
    free(path);
    return pid > 0 && !is_zombie && (kill(pid, 0) == 0 || errno == EPERM);
}

static bool is_abandoned(const char *lock_path)
{
    char holder[24] = "";
    struct stat status;
    if (readlink(lock_path, holder, sizeof holder - 1) < 0 || lstat(lock_path, &status) < 0)
        return errno == EINVAL;
    return !is_alive((pid_t)strtol(holder, NULL, 10)) ||
           clock_wall_ms() - status.st_mtime * 1000 > LOCK_STALE_MS;
}

/* On a full disk work goes on without the lock, since deleting files is the way out of that. */
int receipts_lock(struct task *task, struct receipts *receipts)
{
    char pid[24];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    while (!(receipts->is_locked = symlink(pid, receipts->lock_path) == 0) && errno == EEXIST) {
        if (is_abandoned(receipts->lock_path) && unlink(receipts->lock_path) == 0)
            continue;
        if (task_sleep(task, LOCK_POLL_MS) < 0)
            return -ECANCELED;
    }
    refresh(receipts);
    drop_stale(receipts);
    return 0;
}

void receipts_unlock(struct receipts *receipts)
{
    if (receipts->is_locked)
        unlink(receipts->lock_path);
    receipts->is_locked = false;
}

bool receipts_find(struct receipts *receipts, uint64_t number, struct file_result *result)
{
    refresh(receipts);
    if (number > receipts->newest)
        return false;
    const struct file_result *found = map_get(receipts->results, &number, sizeof number);
    *result = found ? *found : (struct file_result){0};
    return true;
}

void receipts_add(struct receipts *receipts, uint64_t number, const struct file_result *result)
{
    remember(receipts, number, result->refusal, result->kept);
    int fd = open(receipts->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    struct stat status;
    if (fd >= 0 &&
        dprintf(fd, "%s%" PRIu64 " %d %d\n", receipts->is_torn ? "\n" : "", number, result->refusal,
                (int)result->kept) > 0 &&
        fstat(fd, &status) == 0) {
        note_identity(receipts, &status);
        receipts->is_torn = false;
    }
    file_close(&fd);
}
