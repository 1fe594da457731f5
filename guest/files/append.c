#include "guest/files/append.h"

#include "core/base/file.h"
#include "core/files/hashing.h"
#include "guest/files/body.h"
#include "guest/files/byte_range.h"
#include "guest/files/expiry.h"
#include "guest/files/match.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SEARCH_SLACK = 64 << 20, /* what other writers may have added before an attempt's own write */
    PAGE = 4096,             /* a write that is killed ends at a multiple of this */
    TELLING_LENGTH = 512,    /* so many equal bytes are no accident */
};

struct appending {
    int fd;
    bool is_new;
    bool was_expected;
    const uint8_t *bytes;
    size_t size;
    uint64_t offset; /* at which the file ended when the intent was written */
    size_t present;  /* of the bytes */
    int result;
};

static void run_blocking(struct task *task, void (*work)(void *), struct appending *appending)
{
    if (appending->size > BYTE_RANGE_SHORT)
        task_offload(task, work, appending);
    else
        work(appending);
}

static int open_target(const struct step *step, struct appending *appending)
{
    const struct place place = step->place;
    const int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    enum file_type type = look_at_place(place).type;
    if (type == FILE_ABSENT) {
        appending->fd = openat(place.folder, place.name, flags | O_CREAT | O_EXCL, 0600);
        appending->is_new = appending->fd >= 0;
        if (appending->is_new)
            return fchmod(appending->fd, step->operation->mode) < 0 ? -errno : 0;
        if (errno != EEXIST)
            return -errno;
        type = look_at_place(place).type;
    }
    if (type != FILE_REGULAR)
        return type == FILE_DIRECTORY ? -EISDIR : -EINVAL;
    appending->fd = openat(place.folder, place.name, flags);
    if (appending->fd < 0)
        return -errno;
    return look_at_open(appending->fd).type == FILE_REGULAR ? 0 : -EINVAL;
}

static size_t count_present(const struct appending *appending, const uint8_t *tail, size_t length)
{
    if (memmem(tail, length, appending->bytes, appending->size))
        return appending->size;
    size_t common = 0;
    while (common < length && tail[common] == appending->bytes[common])
        common++;
    if (common == length)
        return common;
    const size_t spare = (appending->offset + common) % PAGE;
    return common >= spare + TELLING_LENGTH ? common - spare : 0;
}

/* Here `fd` is for reading. */
static void search(void *argument)
{
    struct appending *appending = argument;
    const uint64_t end = look_at_open(appending->fd).size;
    if (end <= appending->offset)
        return;
    const size_t length =
        SMALLER(end - appending->offset, (uint64_t)appending->size + SEARCH_SLACK);
    uint8_t *tail = mem_resize(NULL, length, 1);
    if (file_read_at(appending->fd, tail, length, (int64_t)appending->offset, NULL) == 0)
        appending->present = count_present(appending, tail, length);
    free(tail);
}

static size_t find_earlier(struct task *task, const struct step *step, struct appending appending)
{
    if (step->intent.kind != RECEIPT_APPENDING ||
        look_open(step->place.folder, step->place.name, &appending.fd) < 0)
        return 0;
    appending.offset = step->intent.offset;
    task_offload(task, search, &appending);
    file_close(&appending.fd);
    return appending.present;
}

static int record_intent(struct task *task, const struct step *step,
                         const struct appending *appending)
{
    uint32_t cksum = 0;
    const int result = hashing_cksum(task, body_fd(step->body), 0, appending->size, &cksum);
    const struct receipt intent = {.kind = RECEIPT_APPENDING,
                                   .offset = appending->offset,
                                   .size = appending->size,
                                   .cksum = cksum};
    return result < 0 ? result : receipts_add(step->receipts, step->operation->number, intent);
}

/* In one call, so that no other writer's bytes come between. */
static void write_rest(void *argument)
{
    struct appending *appending = argument;
    while (appending->result == 0 && appending->present < appending->size) {
        const ssize_t wrote = write(appending->fd, appending->bytes + appending->present,
                                    appending->size - appending->present);
        if (wrote < 0)
            appending->result = -errno;
        else
            appending->present += (size_t)wrote;
    }
}

/* If another writer has added to the half, it stays, and the next attempt completes it. */
static void take_back(const struct step *step, const struct appending *appending)
{
    const uint64_t size = look_at_open(appending->fd).size;
    const bool is_gone =
        appending->present == 0 || (size == appending->offset + appending->present &&
                                    ftruncate(appending->fd, (off_t)appending->offset) == 0);
    if (is_gone)
        receipts_add(step->receipts, step->operation->number,
                     (struct receipt){.kind = RECEIPT_NONE});
}

static int add_bytes(struct task *task, const struct step *step, struct appending *appending)
{
    void *bytes = mmap(NULL, appending->size, PROT_READ, MAP_PRIVATE, body_fd(step->body), 0);
    if (bytes == MAP_FAILED)
        return -errno;
    appending->bytes = bytes;
    appending->present = find_earlier(task, step, *appending);
    if (appending->present > 0)
        appending->offset = step->intent.offset;
    else
        appending->result = record_intent(task, step, appending);
    run_blocking(task, write_rest, appending);
    munmap(bytes, appending->size);
    if (appending->result < 0)
        take_back(step, appending);
    return appending->result;
}

static void describe(struct step *step, const struct appending *appending)
{
    const uint64_t size = step->before.size + appending->size;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     file_timespec(step->operation->mtime)};
    if (appending->was_expected && look_at_open(appending->fd).size == size)
        futimens(appending->fd, times);
    const struct file_entry now = look_at_place(step->place);
    const bool is_ours = appending->offset == step->before.size && now.size == size &&
                         now.inode == step->before.inode;
    step->result.entry = now;
    step->result.stamp_before = !is_ours ? now.stamp : appending->is_new ? 0 : step->before.stamp;
}

int append_run(struct task *task, struct step *step)
{
    struct appending appending = {.fd = -1, .size = step->operation->size};
    expiry_make_space(task, step->guest, appending.size, NULL);
    int result = open_target(step, &appending);
    step->before = look_at_open(appending.fd);
    appending.offset = step->before.size;
    appending.was_expected = step->operation->expected.kind == EXPECT_ABSENT
                                 ? appending.is_new
                                 : match_place(task, &step->operation->expected, step->place);
    if (result == 0 && appending.size > 0)
        result = add_bytes(task, step, &appending);
    if (result == 0)
        describe(step, &appending);
    else if (appending.is_new && look_at_open(appending.fd).size == 0)
        unlinkat(step->place.folder, step->place.name, 0);
    file_close(&appending.fd);
    return result;
}

bool append_has_landed(struct task *task, const struct step *step)
{
    const struct receipt *intent = &step->intent;
    int fd = -1;
    uint32_t cksum = 0;
    const bool has_landed = intent->kind == RECEIPT_APPENDING &&
                            look_open(step->place.folder, step->place.name, &fd) == 0 &&
                            hashing_cksum(task, fd, intent->offset, intent->size, &cksum) == 0 &&
                            cksum == intent->cksum;
    file_close(&fd);
    return has_landed;
}
