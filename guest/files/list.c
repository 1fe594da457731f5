/* Metadata by subtree. */
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/strings.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/look.h"
#include "guest/files/notifier.h"
#include "guest/files/services.h"
#include "guest/work.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { BUSY_MS = 20 }; /* after which the loop gets a turn */

struct wanted {
    struct list_link link;
    char *path;
    uint64_t digest;
};

struct request {
    struct call *call;
    struct list queue;
    struct map *queued; /* every path that ever was */
    uint64_t required;
    uint64_t entries_left;
    int64_t rested_at;
    bool is_relative;
};

struct directory {
    struct message_listing head;
    struct strings names;
    struct buf children; /* the record of each, after its length */
    struct strings subdirectories;
};

/* Takes over `path`. A directory that is asked for twice is answered twice. */
static void enqueue(struct request *request, char *path, uint64_t digest)
{
    struct wanted *wanted = MEM_NEW(struct wanted);
    *wanted = (struct wanted){.path = path, .digest = digest};
    list_append(&request->queue, &wanted->link);
    map_put_text(request->queued, path, request);
}

static int read_request(struct task *task, struct request *request, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &request->call->records, &in, error);
    if (result < 0)
        return result;
    request->required = unpack_number(&in);
    request->entries_left = unpack_number(&in);
    while ((result = call_check(&in, error)) == 0 &&
           (result = records_next(task, &request->call->records, &in, error)) == 0) {
        char *path = message_unpack_path(&in);
        enqueue(request, path, unpack_number(&in));
    }
    return result == -EPIPE ? 0 : result;
}

static void rest_if_due(struct task *task, struct request *request)
{
    if (clock_ms() - request->rested_at < BUSY_MS)
        return;
    task_yield(task);
    request->rested_at = clock_ms();
}

static int read_names(DIR *stream, size_t most, struct strings *names)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno;
        const char *name = entry->d_name;
        if (text_equals(name, ".") || text_equals(name, "..") ||
            text_starts_with(name, FILE_TEMPORARY_PREFIX))
            continue;
        if (names->count == most)
            return EOVERFLOW;
        strings_add(names, name);
    }
}

static void read_children(struct task *task, struct request *request, int fd,
                          struct directory *directory)
{
    struct buf record = {0};
    struct file_entry before = {0};
    uint64_t digest = 0;
    /* Neighbours in this order are alike, and git reads files in it. */
    strings_sort(&directory->names);
    for (size_t i = 0; i < directory->names.count; i++) {
        const char *name = directory->names.items[i];
        struct file_entry entry = look_at(fd, name);
        if (entry.type == FILE_ABSENT)
            continue;
        digest += XXH3_64bits_withSeed(name, strlen(name), entry.stamp);
        if (entry.type == FILE_DIRECTORY)
            strings_add(&directory->subdirectories, name);
        buf_truncate(&record, 0);
        pack_text(&record, name);
        const struct message_listing *head = &directory->head;
        const struct file_entry sent =
            head->is_relative ? message_relate(entry, &before, head->device) : entry;
        message_pack_entry(&record, &sent);
        pack_bytes(&directory->children, record.data, record.length);
        directory->head.count++;
        message_free_entry(&entry);
        before = entry;
        rest_if_due(task, request);
    }
    directory->head.digest = digest | 1;
    buf_free(&record);
}

/* Returns a refusal. The watch begins first, so that no change falls between it and the reading. */
static int read_directory(struct task *task, struct request *request, size_t most,
                          struct directory *directory)
{
    struct notifier *notifier = request->call->guest->notifier;
    const char *path = directory->head.path;
    const bool was_watched = notifier && notifier_is_watching(notifier, path);
    directory->head.watched = notifier && notifier_watch(notifier, path);
    const int fd =
        openat(request->call->root, call_at(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    int refusal = errno == ELOOP ? ENOTDIR : errno;
    struct stat status;
    if (stream && fstat(fd, &status) == 0) {
        directory->head.self = look_describe(&status);
        directory->head.device = status.st_dev;
    }
    if (stream) {
        refusal = read_names(stream, most, &directory->names);
    }
    if (refusal != 0 && directory->head.watched && !was_watched)
        notifier_unwatch(notifier, path);
    if (stream && refusal == 0)
        read_children(task, request, fd, directory);
    if (stream)
        closedir(stream);
    return refusal;
}

static int send_directory(struct task *task, struct records *records, struct directory *directory,
                          struct error *error)
{
    message_pack_listing(&records->draft, &directory->head);
    int result = records_put(task, records, error);
    struct unpack children = unpack_start(directory->children.data, directory->children.length);
    for (size_t i = 0; result == 0 && i < directory->head.count; i++) {
        size_t length = 0;
        const uint8_t *record = unpack_bytes(&children, &length);
        buf_append(&records->draft, record, length);
        result = records_put(task, records, error);
    }
    return result;
}

/* Of git's objects, only the folders of loose ones are many and busy. */
static bool is_worth_entering(const char *parent, const char *name)
{
    const bool in_objects =
        text_equals(parent, ".git/objects") || text_ends_with(parent, "/.git/objects");
    return strlen(parent) + 1 + strlen(name) <= PATH_LENGTH_LIMIT &&
           !text_equals(name, "node_modules") && !(in_objects && strlen(name) == 2);
}

static void enqueue_subdirectories(struct request *request, const struct directory *directory)
{
    const struct strings *names = &directory->subdirectories;
    for (size_t i = 0; i < names->count && request->entries_left > 0; i++) {
        char *path = path_join(directory->head.path, names->items[i]);
        if (is_worth_entering(directory->head.path, names->items[i]) &&
            !map_get_text(request->queued, path))
            enqueue(request, path, 0);
        else
            free(path);
    }
}

/* Beyond the required ones a listing costs its entries, and at least one. */
static int list_one(struct task *task, struct request *request, const struct wanted *wanted,
                    bool is_required, struct error *error)
{
    struct directory directory = {.head.path = wanted->path,
                                  .head.is_relative = request->is_relative};
    struct message_listing *head = &directory.head;
    const size_t most =
        SMALLER(is_required ? UINT64_MAX : request->entries_left, (uint64_t)MESSAGE_DIRECTORY_MAX);
    head->refusal = read_directory(task, request, most, &directory);
    head->watched &= head->refusal == 0;
    head->unchanged = head->refusal == 0 && head->digest == wanted->digest;
    if (head->unchanged)
        head->count = 0;
    if (!is_required)
        request->entries_left -= LARGER(head->count, 1U);
    int result = 0;
    if (is_required || head->refusal == 0)
        result = send_directory(task, &request->call->records, &directory, error);
    enqueue_subdirectories(request, &directory);
    strings_free(&directory.names);
    strings_free(&directory.subdirectories);
    buf_free(&directory.children);
    return result;
}

static int list(struct task *task, struct call *call, bool is_relative, struct error *error)
{
    struct request request = {
        .call = call, .is_relative = is_relative, .queued = map_new(), .rested_at = clock_ms()};
    int result = read_request(task, &request, error);
    for (uint64_t done = 0; request.queue.first; done++) {
        struct wanted *wanted = CONTAINER_OF(list_shift(&request.queue), struct wanted, link);
        const bool is_required = done < request.required;
        if (result == 0 && (is_required || request.entries_left > 0))
            result = list_one(task, &request, wanted, is_required, error);
        /* Somebody is waiting for these, and only hoping for the rest. */
        if (result == 0 && done + 1 == request.required)
            result = records_flush(task, &call->records, error);
        rest_if_due(task, &request);
        free(wanted->path);
        free(wanted);
    }
    map_free(request.queued, NULL);
    return result;
}

static int list_plainly(struct task *task, struct call *call, struct error *error)
{
    return list(task, call, false, error);
}

static int list_relatively(struct task *task, struct call *call, struct error *error)
{
    return list(task, call, true, error);
}

int files_serve_list(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    struct unpack in = unpack_start(opening->data, opening->length);
    const bool is_relative = unpack_number(&in) >= DIALECT_RELATIVE;
    work_note(guest->work);
    return call_run(task, guest, channel, is_relative ? list_relatively : list_plainly, error);
}
