#include "fs/volume/content.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "fs/store/cache.h"
#include "fs/volume/fetch.h"
#include "fs/volume/outbox.h"
#include "fs/volume/prefetch.h"
#include "fs/volume/ranges.h"
#include "fs/volume/revision.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    RACY_MS = 3000,
    PATIENCE_MS = 3000,
    RESTLESS_MS = 30000, /* a file that keeps changing for this long cannot be had whole */
    COPY_TO_CACHE_LIMIT = 256 << 20
};

struct file *content_file(struct node *node)
{
    if (!node->file) {
        node->file = MEM_NEW(struct file);
        node->file->fd = -1;
        node->file->generation = 1;
    }
    return node->file;
}

void content_close(struct node *node)
{
    struct file *file = node->file;
    file_close(&file->fd);
    if (file->spare_body)
        journal_remove_body(outbox_journal(volume_of(node)), file->spare_body);
    file->spare_body = 0;
    ranges_rest(file->partial);
}

static void let_go(struct node *node, bool keep_for_later)
{
    struct file *file = node->file;
    const bool in_cache = file->place == CONTENT_CACHED || file->place == CONTENT_PARTIAL;
    if (in_cache && !keep_for_later)
        cache_remove(volume_of(node)->cache_folder, file->key);
    ranges_release(file->partial);
    file->partial = NULL;
    file->place = CONTENT_NOWHERE;
    content_close(node);
}

void content_free_file(struct node *node)
{
    revision_free(node);
    let_go(node, node->file->key == node->stamp && !volume_of(node)->tasks);
    free(node->file->lost_path);
    free(node->file->backup_path);
    free(node->file);
}

void content_drop(struct node *node)
{
    struct file *file = node->file;
    if (!file)
        return;
    if (file->partial)
        file->overtaken_ms = clock_ms();
    let_go(node, false);
    file->generation++;
    file->pages_valid = file->seen_is_current = file->racy = file->suspect = false;
}

void content_take_size(struct node *node, uint64_t size)
{
    if (node->file && node->file->opens && size < node->size)
        node->file->shrank = true;
    node->size = size;
}

bool content_is_racy(const struct node *node)
{
    const int64_t age = clock_wall_ms() - node->mtime / 1000000;
    const int64_t on_its_way =
        node->file && node->file->fetching ? clock_ms() - node->file->asked_ms : 0;
    return !volume_of(node)->traits.guest && age > -RACY_MS && age < RACY_MS + on_its_way;
}

uint64_t content_new_key(const struct node *node)
{
    return node->stamp && !content_is_racy(node) ? node->stamp : random_u64();
}

void content_take_cached(struct node *node, uint64_t key)
{
    struct file *file = content_file(node);
    let_go(node, file->key == key);
    file->place = CONTENT_CACHED;
    file->key = key;
    file->fetched = tree_tick(node->tree);
    file->racy = content_is_racy(node);
    file->suspect = false;
}

void content_confirm(struct node *node, uint64_t stamp, uint64_t asked)
{
    struct file *file = node->file;
    node->stamp = stamp;
    if (!file || file->place != CONTENT_CACHED)
        return;
    if (file->racy)
        file->suspect |= file->fetched < asked;
    else if (stamp && file->key != stamp &&
             cache_rename(volume_of(node)->cache_folder, file->key, stamp) == 0)
        file->key = stamp;
}

void content_offer(struct node *node, const void *bytes)
{
    const struct volume *volume = volume_of(node);
    if (node->size == 0 || (node->file && node->file->place != CONTENT_NOWHERE))
        return;
    const uint64_t key = content_new_key(node);
    if (cache_store(volume->cache_folder, key, bytes, node->size) < 0)
        return;
    cache_grew(volume->host->cache, node->size);
    content_take_cached(node, key);
}

bool content_is_whole(struct node *node)
{
    if (node->size == 0)
        return true;
    if (node->file && node->file->place != CONTENT_NOWHERE)
        return node->file->place != CONTENT_PARTIAL;
    if (!node->stamp || !cache_has(volume_of(node)->cache_folder, node->stamp, node->size))
        return false;
    content_take_cached(node, node->stamp);
    return true;
}

int content_open(struct node *node)
{
    const struct volume *volume = volume_of(node);
    struct file *file = node->file;
    int fd = -1;
    if (file->fd >= 0) {
        fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    } else if (file->place == CONTENT_SAVED) {
        char *path = journal_body_path(outbox_journal(volume), file->key);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        free(path);
    } else {
        fd = cache_open(volume->cache_folder, file->key, node->size);
        if (fd == -ENOENT)
            file->place = CONTENT_NOWHERE;
        return fd;
    }
    return fd < 0 ? -errno : fd;
}

static int open_whole(struct node *node)
{
    if (node->size == 0 || node->file->fd >= 0)
        return 0;
    const int fd = content_open(node);
    node->file->fd = LARGER(fd, -1);
    return SMALLER(fd, 0);
}

void content_secure(struct node *node)
{
    if (node->file && node->file->opens && !node->file->revision && content_is_whole(node))
        open_whole(node);
}

static bool goes_by_range(const struct node *node)
{
    return node->size >= FILES_SMALL_MAX && volume_of(node)->traits.guest;
}

int content_need_open(struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    struct file *file = content_file(node);
    if (file->revision)
        return 0;
    if (!content_is_whole(node))
        return goes_by_range(node) ? ranges_need_reach(node, demand) : fetch_need(node, demand);
    prefetch_note_hit(node);
    if (!file->suspect || file->failed > demand->since || volume->reach != REACH_AWAKE ||
        !fetch_again(node))
        return 0;
    return outbox_holds_lock(volume) || clock_ms() - file->asked_ms < PATIENCE_MS ? DEMAND_WAIT : 0;
}

int content_need_range(struct node *node, const struct demand *demand, uint64_t offset,
                       uint64_t size)
{
    const struct file *file = content_file(node);
    if (content_is_whole(node)) {
        const int result = open_whole(node);
        if (result != -ENOENT || file->place != CONTENT_NOWHERE)
            return result;
    }
    return goes_by_range(node) ? ranges_need(node, demand, offset, size) : fetch_need(node, demand);
}

int content_need_whole(struct node *node, struct demand *demand)
{
    const uint64_t generation = content_file(node)->generation;
    if (demand->generation && demand->generation != generation &&
        clock_ms() - demand->started > RESTLESS_MS)
        return -EBUSY;
    demand->generation = generation;
    return content_need_range(node, demand, 0, node->size);
}

/* The journal and the cache may lie on different file systems. */
static int copy_to_cache(struct task *task, struct node *node, uint64_t key)
{
    int from = content_open(node), to = cache_create(volume_of(node)->cache_folder, key);
    const int result = from < 0 || to < 0 ? -EIO : cache_copy_off_loop(task, from, to, node->size);
    file_close(&from);
    file_close(&to);
    return result;
}

void content_note_delivered(struct task *task, struct node *node)
{
    const struct volume *volume = volume_of(node);
    struct file *file = node->file;
    const uint64_t body = file->key, key = content_new_key(node), size = node->size;
    char *path = journal_body_path(outbox_journal(volume), body);
    content_secure(node);
    int result = cache_adopt(volume->cache_folder, key, path);
    if (result == -EXDEV && size <= COPY_TO_CACHE_LIMIT && !file->revision)
        result = copy_to_cache(task, node, key);
    free(path);

    const bool current = file->place == CONTENT_SAVED && file->key == body;
    if (result < 0 || !current)
        cache_remove(volume->cache_folder, key);
    if (!current)
        return;
    cache_grew(volume->host->cache, size);
    /* Open handles go on with `fd`, whether or not the cache has the file. */
    file->place = CONTENT_CACHED;
    file->key = key;
    file->fetched = tree_tick(node->tree);
    file->racy = content_is_racy(node);
}
