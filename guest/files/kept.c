#include "guest/files/kept.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/look.h"
#include "guest/files/services.h"
#include "guest/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "kept-1"
#define INFO ".info"

enum {
    DAY_S = 24 * 60 * 60,
    RECEIPT_DAYS = 90,
    EXPIRY_COST_SHARE = 50, /* at most one part in this of the time goes to expiring */
};

static char *path_of(const struct guest *guest, const char *name, const char *suffix)
{
    return mem_format("%s/" FOLDER "/%s%s", guest->store ? guest->store : guest->runtime_dir, name,
                      suffix);
}

static int write_info(const char *path, const struct kept_version *version)
{
    int fd = -1;
    int result = file_open_private(path, O_TRUNC, &fd, NULL);
    if (result == 0 && dprintf(fd, "%d %s", (int)version->kind, version->label) < 0)
        result = -errno;
    file_close(&fd);
    return result;
}

struct copying {
    int from;
    const char *to;
    int result;
};

static void copy_content(void *argument)
{
    struct copying *copying = argument;
    int fd = -1;
    uint64_t copied = 0;
    copying->result = file_open_private(copying->to, O_TRUNC, &fd, NULL);
    if (copying->result == 0)
        copying->result =
            look_copy(copying->from, 0, look_at_open(copying->from).size, fd, &copied);
    file_close(&fd);
}

/* It gets its name by a rename, so that neither a fragment nor a gap is ever under that. */
int kept_save(struct task *task, struct guest *guest, const struct kept_version *version)
{
    free(call_store_folder(guest, FOLDER));
    char *info = path_of(guest, version->name, INFO);
    char *part = path_of(guest, version->name, ".part");
    char *content = path_of(guest, version->name, "");
    unlink(part);
    int result = write_info(info, version);
    if (result == 0 &&
        (!version->path || linkat(version->root, version->path, AT_FDCWD, part, 0) < 0)) {
        struct copying copying = {.from = version->fd, .to = part, .result = -EACCES};
        if (version->fd >= 0)
            task_offload(task, copy_content, &copying);
        result = copying.result;
    }
    if (result == 0 && rename(part, content) < 0)
        result = -errno;
    unlink(part);
    if (access(content, F_OK) < 0)
        unlink(info);
    free(content);
    free(part);
    free(info);
    return result;
}

int kept_open(const struct guest *guest, const char *name, int *fd)
{
    char *path = path_of(guest, name, "");
    const int result = look_open(AT_FDCWD, path, fd);
    free(path);
    return result;
}

/* Leaves the path in `label`. */
static enum file_kept read_info(const struct guest *guest, const char *name, struct buf *label)
{
    char *content = path_of(guest, name, "");
    char *info = path_of(guest, name, INFO);
    enum file_kept kind = KEPT_NOTHING;
    buf_truncate(label, 0);
    if (access(content, F_OK) == 0 && file_read(info, PATH_LENGTH_LIMIT + 2, label, NULL) == 0 &&
        label->length > 2) {
        kind = label->data[0] == '0' + KEPT_CONFLICT ? KEPT_CONFLICT : KEPT_VERSION;
        buf_consume(label, 2);
    }
    free(info);
    free(content);
    return kind;
}

enum file_kept kept_kind(const struct guest *guest, const char *name)
{
    struct buf label = {0};
    const enum file_kept kind = read_info(guest, name, &label);
    buf_free(&label);
    return kind;
}

int kept_drop(const struct guest *guest, const char *name)
{
    static const char *const suffixes[] = {"", ".part", INFO};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(suffixes); i++) {
        char *path = path_of(guest, name, suffixes[i]);
        result = unlink(path) < 0 && errno != ENOENT ? -errno : 0;
        free(path);
    }
    return result;
}

struct item {
    char *name;
    int64_t time;
    uint64_t size;
};

struct inventory {
    const struct guest *guest;
    struct item *items; /* newest first */
    size_t count;
    size_t capacity;
};

static int newest_first(const void *a, const void *b)
{
    const struct item *left = a;
    const struct item *right = b;
    if (left->time != right->time)
        return left->time > right->time ? -1 : 1;
    return strverscmp(right->name, left->name);
}

static void find_items(struct inventory *inventory)
{
    char *folder = path_of(inventory->guest, "", "");
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat info;
        struct stat content = {0};
        if (!text_ends_with(entry->d_name, INFO) ||
            fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        char *name = mem_copy(entry->d_name, strlen(entry->d_name) - strlen(INFO));
        fstatat(dirfd(listing), name, &content, AT_SYMLINK_NOFOLLOW);
        inventory->items = mem_grow(inventory->items, &inventory->capacity, inventory->count + 1,
                                    sizeof(struct item));
        inventory->items[inventory->count++] =
            (struct item){name, look_describe(&info).mtime, (uint64_t)content.st_size};
    }
    closedir(listing);
    if (inventory->count > 0)
        qsort(inventory->items, inventory->count, sizeof(struct item), newest_first);
}

/* Runs off the loop. What is left in the inventory is what stays kept. */
static void take_inventory(void *argument)
{
    struct inventory *inventory = argument;
    find_items(inventory);
    const int64_t oldest = (clock_wall_ms() / 1000 - FILE_KEPT_DAYS * DAY_S) * 1000000000;
    uint64_t total = 0;
    size_t staying = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct item item = inventory->items[i];
        total += item.size;
        if (item.time >= oldest && (total <= FILE_KEPT_BYTES || i == 0)) {
            inventory->items[staying++] = item;
        } else {
            kept_drop(inventory->guest, item.name);
            free(item.name);
        }
    }
    inventory->count = staying;
    char *receipts = call_store_folder(inventory->guest, "receipts-1");
    folders_sweep(receipts, "", (int64_t)RECEIPT_DAYS * DAY_S);
    free(receipts);
}

static void free_inventory(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++)
        free(inventory->items[i].name);
    free(inventory->items);
}

void kept_expire(struct task *task, struct guest *guest)
{
    const int64_t began = clock_ms();
    if (began < guest->expire_kept_at)
        return;
    guest->expire_kept_at = CLOCK_NEVER;
    struct inventory inventory = {.guest = guest};
    task_offload(task, take_inventory, &inventory);
    free_inventory(&inventory);
    guest->expire_kept_at = clock_ms() + (clock_ms() - began) * EXPIRY_COST_SHARE;
}

static int list_kept(struct task *task, struct call *call, struct error *error)
{
    struct inventory inventory = {.guest = call->guest};
    task_offload(task, take_inventory, &inventory);
    struct buf label = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < SMALLER(inventory.count, (size_t)MESSAGE_KEPT_MAX); i++) {
        char *at = inventory.items[i].name;
        const uint64_t journal = strtoull(at, &at, 16);
        if (*at != '-' || read_info(call->guest, inventory.items[i].name, &label) == KEPT_NOTHING ||
            path_check(buf_text(&label), label.length, NULL) < 0)
            continue;
        pack_number(&call->records.draft, journal);
        pack_number(&call->records.draft, strtoull(at + 1, NULL, 10));
        pack_signed(&call->records.draft, inventory.items[i].time);
        pack_text(&call->records.draft, buf_text(&label));
        result = records_put(task, &call->records, error);
    }
    buf_free(&label);
    free_inventory(&inventory);
    return result;
}

int files_serve_kept(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, list_kept, error);
}

static int drop_kept(struct task *task, struct call *call, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    char *name = message_unpack_name(&in);
    result = call_check(&in, error);
    if (result == 0) {
        pack_number(&call->records.draft, (uint64_t)-kept_drop(call->guest, name));
        result = records_put(task, &call->records, error);
    }
    free(name);
    return result;
}

int files_serve_drop(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, drop_kept, error);
}
