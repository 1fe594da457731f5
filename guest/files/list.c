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

struct survey {
    struct call *call;
    struct list queue;
    struct map *queued; /* every path that ever was */
    uint64_t required;
    uint64_t entries_left;
    int64_t rested_at;
};

struct directory {
    struct message_listing head;
    struct strings names;
    struct buf children; /* the record of each, after its length */
    struct strings subdirectories;
};

/* Takes over `path`. A directory that is asked for twice is answered twice. */
static void enqueue(struct survey *survey, char *path, uint64_t digest)
{
    struct wanted *wanted = MEM_NEW(struct wanted);
    *wanted = (struct wanted){.path = path, .digest = digest};
    list_append(&survey->queue, &wanted->link);
    map_put_text(survey->queued, path, survey);
}

static int read_request(struct task *task, struct survey *survey, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &survey->call->records, &in, error);
    if (result < 0)
        return result;
    survey->required = unpack_number(&in);
    survey->entries_left = unpack_number(&in);
    while ((result = call_check(&in, error)) == 0 &&
           (result = records_next(task, &survey->call->records, &in, error)) == 0) {
        char *path = message_unpack_path(&in);
        enqueue(survey, path, unpack_number(&in));
    }
    return result == -EPIPE ? 0 : result;
}

static void rest_if_due(struct task *task, struct survey *survey)
{
    if (clock_ms() - survey->rested_at < BUSY_MS)
        return;
    task_yield(task);
    survey->rested_at = clock_ms();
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

static void read_children(struct task *task, struct survey *survey, int fd,
                          struct directory *directory)
{
    struct buf record = {0};
    uint64_t digest = 0;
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
        message_pack_entry(&record, &entry);
        pack_bytes(&directory->children, record.data, record.length);
        directory->head.count++;
        message_free_entry(&entry);
        rest_if_due(task, survey);
    }
    directory->head.digest = digest | 1;
    buf_free(&record);
}

/* Returns a refusal. The watch begins first, so that no change falls between it and the reading. */
static int read_directory(struct task *task, struct survey *survey, size_t most,
                          struct directory *directory)
{
    struct notifier *notifier = survey->call->guest->notifier;
    const char *path = directory->head.path;
    const bool was_watched = notifier && notifier_is_watching(notifier, path);
    directory->head.watched = notifier && notifier_watch(notifier, path);
    const int fd =
        openat(survey->call->root, call_at(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    int refusal = errno == ELOOP ? ENOTDIR : errno;
    if (stream) {
        directory->head.self = look_at_open(fd);
        refusal = read_names(stream, most, &directory->names);
    }
    if (refusal != 0 && directory->head.watched && !was_watched)
        notifier_unwatch(notifier, path);
    if (stream && refusal == 0)
        read_children(task, survey, fd, directory);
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

static bool is_worth_entering(const char *path)
{
    return strlen(path) <= PATH_LENGTH_LIMIT && !text_equals(path_name(path), "node_modules") &&
           !text_equals(path, ".git/objects") && !text_ends_with(path, "/.git/objects");
}

static void enqueue_subdirectories(struct survey *survey, const struct directory *directory)
{
    const struct strings *names = &directory->subdirectories;
    for (size_t i = 0; i < names->count && survey->entries_left > 0; i++) {
        char *path = path_join(directory->head.path, names->items[i]);
        if (is_worth_entering(path) && !map_get_text(survey->queued, path))
            enqueue(survey, path, 0);
        else
            free(path);
    }
}

/* Beyond the required ones a listing costs its entries, and at least one. */
static int list_one(struct task *task, struct survey *survey, const struct wanted *wanted,
                    bool is_required, struct error *error)
{
    struct directory directory = {.head.path = wanted->path};
    struct message_listing *head = &directory.head;
    const size_t most =
        SMALLER(is_required ? UINT64_MAX : survey->entries_left, (uint64_t)MESSAGE_DIRECTORY_MAX);
    head->refusal = read_directory(task, survey, most, &directory);
    head->watched &= head->refusal == 0;
    head->unchanged = head->refusal == 0 && head->digest == wanted->digest;
    if (head->unchanged)
        head->count = 0;
    if (!is_required)
        survey->entries_left -= LARGER(head->count, 1U);
    int result = 0;
    if (is_required || head->refusal == 0)
        result = send_directory(task, &survey->call->records, &directory, error);
    enqueue_subdirectories(survey, &directory);
    strings_free(&directory.names);
    strings_free(&directory.subdirectories);
    buf_free(&directory.children);
    return result;
}

static int list(struct task *task, struct call *call, struct error *error)
{
    struct survey survey = {.call = call, .queued = map_new(), .rested_at = clock_ms()};
    int result = read_request(task, &survey, error);
    for (uint64_t done = 0; survey.queue.first; done++) {
        struct wanted *wanted = CONTAINER_OF(list_shift(&survey.queue), struct wanted, link);
        const bool is_required = done < survey.required;
        if (result == 0 && (is_required || survey.entries_left > 0))
            result = list_one(task, &survey, wanted, is_required, error);
        /* Somebody is waiting for these, and only hoping for the rest. */
        if (result == 0 && done + 1 == survey.required)
            result = records_flush(task, &call->records, error);
        rest_if_due(task, &survey);
        free(wanted->path);
        free(wanted);
    }
    map_free(survey.queued, NULL);
    return result;
}

int files_serve_list(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    work_note(guest->work);
    return call_run(task, guest, channel, list, error);
}
