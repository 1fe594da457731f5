#include "client/terminals/last_seen.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/lock.h"
#include "core/term/protocol.h"
#include "core/term/sync.h"

#include <inttypes.h>
#include <unistd.h>

enum { LAST_SEEN_VERSION = 1, LOCK_MS = 2000 };

#define LIST_FILE "terminals"

struct saving {
    char *path;
    struct buf content;
};

/* An id of 0 stands for the list. NULL if there is no cache. */
static char *path_of(const struct sandbox *sandbox, uint64_t id)
{
    char *directory = NULL;
    if (sandbox_directory(sandbox, PLACE_CACHE, &directory, NULL) < 0)
        return NULL;
    char *path = id ? mem_format("%s/screen-%016" PRIx64, directory, id)
                    : mem_format("%s/" LIST_FILE, directory);
    free(directory);
    return path;
}

/* A reader that is past the version, or has failed. */
static struct unpack load(const struct sandbox *sandbox, uint64_t id, struct buf *content)
{
    char *path = path_of(sandbox, id);
    if (!path || file_read(path, TERM_MESSAGE_MAX, content, NULL) < 0)
        buf_truncate(content, 0);
    free(path);
    struct unpack in = unpack_start(content->data, content->length);
    in.failed |= unpack_number(&in) != LAST_SEEN_VERSION;
    return in;
}

static void write_if_changed(void *argument)
{
    const struct saving *saving = argument;
    const struct buf *content = &saving->content;
    struct buf old = {0};
    file_read(saving->path, TERM_MESSAGE_MAX, &old, NULL);
    bool newer = old.length > 0 && old.data[0] > LAST_SEEN_VERSION;
    if (!newer &&
        (old.length != content->length || memcmp(old.data, content->data, old.length) != 0))
        file_replace(saving->path, content->data, content->length, NULL);
    buf_free(&old);
}

static void save(struct task *task, const struct sandbox *sandbox, uint64_t id, struct buf *body)
{
    struct saving saving = {.path = path_of(sandbox, id)};
    pack_number(&saving.content, LAST_SEEN_VERSION);
    buf_append(&saving.content, body->data, body->length);
    if (saving.path)
        task_offload(task, write_if_changed, &saving);
    free(saving.path);
    buf_free(&saving.content);
    buf_free(body);
}

bool last_seen_has_list(const struct sandbox *sandbox)
{
    char *path = path_of(sandbox, 0);
    bool exists = path && access(path, F_OK) == 0;
    free(path);
    return exists;
}

void last_seen_load_list(const struct sandbox *sandbox, struct term_list *list)
{
    struct buf content = {0};
    struct unpack in = load(sandbox, 0, &content);
    if (!term_unpack_list(&in, list))
        list->count = 0;
    buf_free(&content);
}

static void forget_screens_not_in(const struct sandbox *sandbox, const struct term_list *list)
{
    struct term_list old = {0};
    last_seen_load_list(sandbox, &old);
    for (size_t i = 0; i < old.count; i++) {
        uint64_t id = old.items[i].id;
        char *path = id && !term_list_find(list, id) ? path_of(sandbox, id) : NULL;
        if (path)
            unlink(path);
        free(path);
    }
    free(old.items);
}

void last_seen_save_list(struct task *task, const struct sandbox *sandbox,
                         const struct term_list *list)
{
    forget_screens_not_in(sandbox, list);
    struct buf body = {0};
    pack_number(&body, list->count);
    for (size_t i = 0; i < list->count; i++) {
        struct term_status status = list->items[i];
        term_status_freeze(&status);
        status.at_rest = true;
        term_pack_status(&body, &status);
    }
    save(task, sandbox, 0, &body);
}

static bool is_meant(const struct term_status *listed, const struct term_status *wanted)
{
    if (wanted->id)
        return listed->id == wanted->id;
    return wanted->name[0] ? text_equals(listed->name, wanted->name)
                           : listed->activity != TERM_EXITED;
}

bool last_seen_load_terminal(const struct sandbox *sandbox, struct term_status *status,
                             struct vt_screen *screen)
{
    struct term_list list = {0};
    last_seen_load_list(sandbox, &list);
    size_t index = 0;
    while (index < list.count && !is_meant(&list.items[index], status))
        index++;
    bool found = index < list.count;
    if (found) {
        struct buf content = {0};
        struct unpack in = load(sandbox, list.items[index].id, &content);
        if (!in.failed)
            sync_apply(screen, status, in.at, in.left);
        *status = list.items[index];
        buf_free(&content);
    }
    free(list.items);
    return found;
}

/* Drops the terminals with this id or, unless it is NULL, this name; returns where the first was.
 */
static size_t drop(struct term_list *list, uint64_t id, const char *name)
{
    size_t kept = 0;
    size_t place = SIZE_MAX;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].id == id || text_equals(list->items[i].name, name))
            place = SMALLER(place, kept);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return SMALLER(place, kept);
}

/* Changes to the list are made one at a time, by all processes together. */
static void change_list(struct task *task, const struct sandbox *sandbox, uint64_t id,
                        const struct term_status *status)
{
    char *list_path = path_of(sandbox, 0);
    char *lock_path = mem_format("%s.lock", list_path ? list_path : "");
    int lock = -1;
    task_shield(task);
    if (list_path && lock_acquire(task, lock_path, clock_ms() + LOCK_MS, &lock, NULL) == 0) {
        struct term_list list = {0};
        last_seen_load_list(sandbox, &list);
        const struct term_status *listed = status ? term_list_find(&list, id) : NULL;
        /* Another process, or the roster, may have seen it later. */
        const struct term_status later =
            listed && listed->since > status->since ? *listed : (struct term_status){0};
        status = later.id ? &later : status;
        size_t place = drop(&list, id, status ? status->name : NULL);
        if (status && list.count < TERM_COUNT_MAX) {
            list.items = mem_resize(list.items, list.count + 1, sizeof(*status));
            memmove(list.items + place + 1, list.items + place,
                    (list.count++ - place) * sizeof(*status));
            list.items[place] = *status;
        }
        last_seen_save_list(task, sandbox, &list);
        free(list.items);
    }
    task_unshield(task);
    file_close(&lock);
    free(lock_path);
    free(list_path);
}

void last_seen_save_terminal(struct task *task, const struct sandbox *sandbox,
                             const struct term_status *status, const struct vt_screen *screen)
{
    const struct term_status seen = *status;
    if (seen.id == 0 || !seen.name[0])
        return;
    struct sync_sender sender;
    sync_sender_init(&sender, screen);
    struct buf body = {0};
    sync_put_picture(&sender, screen, &body);
    sync_put_events(&sender, screen, &body);
    sync_sender_free(&sender);
    save(task, sandbox, seen.id, &body);
    change_list(task, sandbox, seen.id, &seen);
}

void last_seen_forget_terminal(struct task *task, const struct sandbox *sandbox, uint64_t id)
{
    change_list(task, sandbox, id, NULL);
}
