#include "guest/files/expiry.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "guest/files/call.h"
#include "guest/files/kept.h"
#include "guest/files/look.h"
#include "guest/files/receipts.h"
#include "guest/folders.h"
#include "guest/history_ipc/attribution.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#define FULL_MARK "was-full"

enum {
    DAY_S = 24 * 60 * 60,
    RECEIPT_DAYS = 90,
    COST_SHARE = 50, /* at most one part in this of the time goes to expiring */
    RESERVE_SHARE = 20,
};

static int newest_first(const void *a, const void *b)
{
    const struct expiry_item *left = a;
    const struct expiry_item *right = b;
    if (left->time != right->time)
        return left->time > right->time ? -1 : 1;
    return strverscmp(right->name, left->name);
}

struct expiry_list expiry_list_versions(const struct guest *guest)
{
    struct expiry_list list = {0};
    char *folder = path_join(call_store(guest), KEPT_FOLDER);
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing)
        return list;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat info;
        struct stat content = {0};
        if (!text_ends_with(entry->d_name, KEPT_INFO) ||
            fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        char *name = mem_copy(entry->d_name, strlen(entry->d_name) - strlen(KEPT_INFO));
        fstatat(dirfd(listing), name, &content, AT_SYMLINK_NOFOLLOW);
        list.items = mem_grow(list.items, &list.capacity, list.count + 1, sizeof *list.items);
        list.items[list.count++] =
            (struct expiry_item){name, look_describe(&info).mtime, (uint64_t)content.st_size};
    }
    closedir(listing);
    if (list.count > 0)
        qsort(list.items, list.count, sizeof *list.items, newest_first);
    return list;
}

void expiry_list_free(struct expiry_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

static bool is_older(const struct expiry_item *item, int64_t days)
{
    return item->time / FILE_SECOND < clock_wall_ms() / 1000 - days * DAY_S;
}

/* The client holds the floor down until it has fetched a conflict. */
static bool is_awaited(const struct guest *guest, const struct expiry_item *item)
{
    uint64_t journal = 0;
    uint64_t number = 0;
    return !is_older(item, FILE_CONFLICT_DAYS) && kept_parse_name(item->name, &journal, &number) &&
           kept_kind(guest, item->name) == KEPT_CONFLICT &&
           number >= receipts_floor(guest, journal);
}

static void sweep_receipts(const struct guest *guest, const char *name)
{
    char *folder = path_join(call_store(guest), name);
    folders_sweep(folder, "", (int64_t)RECEIPT_DAYS * DAY_S);
    free(folder);
}

struct expiring {
    const struct guest *guest;
    struct expiry_list list;
};

static void expire(void *argument)
{
    struct expiring *expiring = argument;
    struct expiry_list list = expiry_list_versions(expiring->guest);
    uint64_t total = 0;
    size_t staying = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct expiry_item item = list.items[i];
        total += item.size;
        const bool is_due = is_older(&item, FILE_KEPT_DAYS) || (total > FILE_KEPT_BYTES && i > 0);
        if (!is_due || is_awaited(expiring->guest, &item)) {
            list.items[staying++] = item;
        } else {
            kept_drop(expiring->guest, item.name);
            free(item.name);
        }
    }
    list.count = staying;
    expiring->list = list;
    sweep_receipts(expiring->guest, RECEIPTS_FOLDER);
    sweep_receipts(expiring->guest, RECEIPTS_FIRST_FOLDER);
}

struct expiry_list expiry_list(struct task *task, const struct guest *guest)
{
    struct expiring expiring = {.guest = guest};
    task_offload(task, expire, &expiring);
    return expiring.list;
}

void expiry_run(struct task *task, struct guest *guest)
{
    const int64_t began = clock_ms();
    if (began < guest->expire_kept_at)
        return;
    guest->expire_kept_at = CLOCK_NEVER;
    struct expiry_list list = expiry_list(task, guest);
    expiry_list_free(&list);
    guest->expire_kept_at = clock_ms() + (clock_ms() - began) * COST_SHARE;
}

static bool lacks_space(const struct guest *guest, uint64_t bytes)
{
    struct statvfs disk;
    if (statvfs(call_store(guest), &disk) < 0 || disk.f_blocks == 0)
        return false;
    const uint64_t share = disk.f_blocks / RESERVE_SHARE * disk.f_frsize;
    return disk.f_bavail * disk.f_frsize < SMALLER(share, (uint64_t)FILE_DISK_RESERVE) + bytes ||
           (disk.f_files > 0 && disk.f_favail == 0);
}

struct clearing {
    const struct guest *guest;
    uint64_t bytes;
    const char *spared;
};

static void clear(void *argument)
{
    const struct clearing *clearing = argument;
    const struct guest *guest = clearing->guest;
    const bool is_full = lacks_space(guest, 0);
    struct expiry_list list = expiry_list_versions(guest);
    for (size_t i = list.count; i-- > 0 && lacks_space(guest, clearing->bytes);) {
        const char *name = list.items[i].name;
        if (!text_equals(name, clearing->spared) && kept_kind(guest, name) == KEPT_VERSION)
            kept_drop(guest, name);
    }
    expiry_list_free(&list);
    char *mark = path_join(call_store(guest), FULL_MARK);
    if (is_full)
        file_touch(mark);
    free(mark);
}

void expiry_make_space(struct task *task, const struct guest *guest, uint64_t bytes,
                       const char *spared)
{
    if (!lacks_space(guest, bytes))
        return;
    attribution_ask_for_space(task, guest, bytes);
    if (lacks_space(guest, bytes))
        task_offload(task, clear, &(struct clearing){guest, bytes, spared});
}

bool expiry_was_full(const struct guest *guest)
{
    char *mark = path_join(call_store(guest), FULL_MARK);
    struct stat status;
    const bool is_recent = stat(mark, &status) == 0 &&
                           clock_wall_ms() / 1000 - status.st_mtime < FILE_FULL_MINUTES * 60L;
    free(mark);
    return is_recent || lacks_space(guest, 0);
}
