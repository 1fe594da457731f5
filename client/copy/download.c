#include "client/copy/download.h"

#include "client/copy/local_tree.h"
#include "core/base/file.h"
#include "core/base/path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIRECTORIES_AT_ONCE = 256, PENDING_BYTES_MAX = 256 * 1024 * 1024 };

struct item {
    struct list_link link;
    char *remote;
    struct file_entry entry;
};

struct download {
    struct transfer *transfer;
    const char *remote_top;
    const char *local_top;
    int top;
    uint32_t mask;
    struct list directories; /* made here, and still to be listed */
    struct list small_files;
    struct list large_files;
    size_t pending;
    size_t pending_bytes;
    bool is_overwhelmed;
    struct item **fetching;
};

static char *local_path(const struct download *download, const char *remote)
{
    return path_join(download->local_top, path_below(download->remote_top, remote));
}

static void queue(struct download *download, struct list *list, const char *remote,
                  const struct file_entry *entry)
{
    struct item *item = MEM_NEW(struct item);
    item->remote = mem_string(remote);
    item->entry = *entry;
    list_append(list, &item->link);
    download->pending++;
    download->pending_bytes += strlen(remote);
    download->is_overwhelmed |=
        download->pending > COPY_PENDING_MAX || download->pending_bytes > PENDING_BYTES_MAX;
}

static void free_item(struct download *download, struct item *item)
{
    download->pending--;
    download->pending_bytes -= strlen(item->remote);
    free(item->remote);
    free(item);
}

static struct item *take_item(struct list *list)
{
    return LIST_ITEM(list_shift(list), struct item, link);
}

static int take_entry(struct download *download, const char *remote, const char *local,
                      const struct file_entry *entry)
{
    if (entry->type == FILE_SYMLINK)
        return local_tree_make_link(download->top, local, entry->target);
    if (entry->type == FILE_DIRECTORY) {
        const int result =
            local[0] ? local_tree_make_directory(download->top, local, entry->mode) : 0;
        if (result == 0)
            queue(download, &download->directories, remote, entry);
        return result;
    }
    if (entry->type != FILE_REGULAR)
        return -ENODEV;
    if (entry->size > download->transfer->traits.size_max)
        return -EFBIG;
    download->transfer->total += entry->size;
    queue(download, entry->size < FILES_SMALL_MAX ? &download->small_files : &download->large_files,
          remote, entry);
    return 0;
}

static void admit(struct download *download, const char *remote, const struct file_entry *entry)
{
    char *local = local_path(download, remote);
    const int result = strlen(remote) > PATH_LENGTH_LIMIT
                           ? -ENAMETOOLONG
                           : take_entry(download, remote, local, entry);
    if (result < 0)
        transfer_skip(download->transfer, remote, result);
    free(local);
}

static void on_listed(void *context, const struct files_listing *listing)
{
    struct download *download = context;
    if (listing->refusal != 0)
        transfer_skip(download->transfer, listing->path, listing->refusal);
    for (size_t i = 0; i < listing->count && !download->is_overwhelmed; i++) {
        char *remote = path_join(listing->path, listing->children[i].name);
        admit(download, remote, &listing->children[i].entry);
        free(remote);
    }
}

static int list_some(struct task *task, struct download *download, struct error *error)
{
    struct transfer *transfer = download->transfer;
    struct item *items[DIRECTORIES_AT_ONCE];
    struct files_directory directories[DIRECTORIES_AT_ONCE];
    size_t count = 0;
    for (; count < DIRECTORIES_AT_ONCE && download->directories.first; count++) {
        items[count] = take_item(&download->directories);
        directories[count] = (struct files_directory){.path = items[count]->remote};
    }
    const struct files_list_request request = {directories, count, count, 0, on_listed, download};
    const int result = files_list(task, transfer->files, &transfer->access, &request, error);
    for (size_t i = 0; i < count; i++)
        free_item(download, items[i]);
    if (result == 0 && download->is_overwhelmed)
        return error_set(error, E2BIG,
                         "%s: over %d entries wait to be copied; copy a part at a time",
                         sandbox_title(transfer->sandbox), COPY_PENDING_MAX);
    return result;
}

static void store(struct download *download, const struct item *item, const void *bytes,
                  size_t size)
{
    char *local = local_path(download, item->remote);
    struct local_tree_file file;
    int result = local_tree_open(download->top, local, 0, &file);
    if (result == 0)
        result = file_write_all(file.draft.fd, bytes, size, NULL);
    if (result == 0)
        result = local_tree_publish(&file, local, &item->entry, download->mask);
    if (result < 0)
        transfer_skip(download->transfer, item->remote, result);
    local_tree_close(&file);
    free(local);
    transfer_advance(download->transfer, size);
}

static void on_fetched(void *context, const struct files_content *content)
{
    struct download *download = context;
    const struct item *item = download->fetching[content->index];
    if (content->refusal == EFBIG)
        queue(download, &download->large_files, item->remote, &item->entry);
    else if (content->refusal != 0)
        transfer_skip(download->transfer, item->remote, content->refusal);
    else
        store(download, item, content->data, content->size);
}

/* Without the guest an empty file may be a FIFO, and reading that would never end. */
static int fetch_some(struct task *task, struct download *download, struct error *error)
{
    struct transfer *transfer = download->transfer;
    const char **paths = mem_alloc(FILES_PATHS_MAX, sizeof *paths);
    download->fetching = mem_alloc(FILES_PATHS_MAX, sizeof(struct item *));
    size_t count = 0;
    while (count < FILES_PATHS_MAX && download->small_files.first) {
        struct item *item = take_item(&download->small_files);
        if (item->entry.size == 0) {
            store(download, item, "", 0);
            free_item(download, item);
        } else {
            paths[count] = item->remote;
            download->fetching[count++] = item;
        }
    }
    const int result = count == 0 ? 0
                                  : files_fetch(task, transfer->files, &transfer->access, paths,
                                                count, on_fetched, download, error);
    for (size_t i = 0; i < count; i++)
        free_item(download, download->fetching[i]);
    free(download->fetching);
    free(paths);
    return result;
}

/* A file that grows is copied to the size that it had at first, or as far as one range takes it. */
static int read_ranges(struct task *task, struct transfer *transfer, const struct item *item,
                       struct files_range *range, struct error *error)
{
    uint64_t inode = 0;
    do {
        const int result = files_read(task, transfer->files, &transfer->access, range, error);
        if (result < 0 || range->refusal != 0)
            return result;
        if (range->offset > 0 && range->entry.inode != inode)
            range->refusal = ESTALE;
        inode = range->entry.inode;
        range->offset += range->received;
        transfer_advance(transfer, range->received);
    } while (range->refusal == 0 && range->entry.type != FILE_ABSENT &&
             range->received == range->size &&
             range->offset < (inode == item->entry.inode ? item->entry.size : range->entry.size));
    if (range->refusal == 0 && ftruncate(range->fd, (off_t)range->offset) < 0)
        range->refusal = errno;
    return 0;
}

static int fetch_large(struct task *task, struct download *download, struct error *error)
{
    struct transfer *transfer = download->transfer;
    struct item *item = take_item(&download->large_files);
    char *local = local_path(download, item->remote);
    struct local_tree_file file;
    struct files_range range = {
        .path = item->remote,
        .size = FILES_RANGE_MAX,
        .progress = transfer_progress(transfer),
        .refusal = -local_tree_open(download->top, local, item->entry.size, &file),
    };
    range.fd = file.draft.fd;
    const int result = range.refusal == 0 ? read_ranges(task, transfer, item, &range, error) : 0;
    if (result == 0 && range.refusal == 0)
        range.refusal = -local_tree_publish(&file, local, &item->entry, download->mask);
    if (result == 0 && range.refusal != 0)
        transfer_skip(transfer, item->remote, range.refusal);
    local_tree_close(&file);
    free(local);
    free_item(download, item);
    return result;
}

int download_run(struct task *task, struct transfer *transfer, const char *remote,
                 const struct file_entry *entry, int top, const char *local, struct error *error)
{
    struct download download = {
        .transfer = transfer,
        .remote_top = remote,
        .local_top = local,
        .top = top,
        .mask = umask(0077),
    };
    umask(download.mask);
    admit(&download, remote, entry);
    int result = 0;
    while (result == 0 && download.pending > 0) {
        const size_t files = download.small_files.count + download.large_files.count;
        if (download.directories.first && files < FILES_PATHS_MAX)
            result = list_some(task, &download, error);
        else if (download.small_files.first)
            result = fetch_some(task, &download, error);
        else
            result = fetch_large(task, &download, error);
    }
    struct list *const lists[] = {&download.directories, &download.small_files,
                                  &download.large_files};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        while (lists[i]->first)
            free_item(&download, take_item(lists[i]));
    }
    return result;
}
