#include "guest/history/dirty_paths.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/entry.h"
#include "core/history/timeline.h"

#include <dirent.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    READ_SIZE = 32 * 1024,
    READS_MAX = 256, /* at one go: more than the kernel's queue holds */
    USUAL_WATCH_LIMIT = 8192,
    SHALLOW_MAX = 8192,
    SHALLOW_SHARE = 4,
    SHALLOW_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_CLOSE_WRITE,
};

/* One whose directory has moved keeps its path until that is found again, which does no harm. */
struct watch {
    struct list_link link;
    size_t omitted; /* the length of the path of the omitted directory that it is in; or 0 */
    char path[];
};

static struct watch *watch_new(const char *path, size_t omitted)
{
    const size_t size = strlen(path) + 1;
    struct watch *watch = mem_alloc(1, sizeof *watch + size);
    watch->omitted = omitted;
    memcpy(watch->path, path, size);
    return watch;
}

/* The other half is for mounts, and for the user's own tools. */
static size_t find_watch_limit(void)
{
    struct buf text = {0};
    file_read("/proc/sys/fs/inotify/max_user_watches", 32, &text, NULL);
    const size_t limit = strtoull(buf_text(&text), NULL, 10);
    buf_free(&text);
    return (limit ? limit : USUAL_WATCH_LIMIT) / 2;
}

int dirty_paths_open(struct dirty_paths *dirty_paths, const char *root, const char *own_folder)
{
    const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return -errno;
    inotify_add_watch(fd, own_folder, IN_DELETE);
    *dirty_paths = (struct dirty_paths){
        .root = root,
        .fd = fd,
        .watches = map_new(),
        .watch_limit = find_watch_limit(),
        .by_path = map_new(),
    };
    return 0;
}

static void forget_watch(struct dirty_paths *dirty_paths, int descriptor)
{
    struct watch *watch = map_remove(dirty_paths->watches, &descriptor, sizeof descriptor);
    dirty_paths->shallow_count -= watch && watch->omitted;
    free(watch);
}

void dirty_paths_clear(struct dirty_paths *dirty_paths)
{
    struct map_cursor cursor = {0};
    while (map_next(dirty_paths->watches, &cursor)) {
        int descriptor = 0;
        memcpy(&descriptor, cursor.key, sizeof descriptor);
        inotify_rm_watch(dirty_paths->fd, descriptor);
        forget_watch(dirty_paths, descriptor);
    }
    LIST_EACH (watch, &dirty_paths->unwatched, struct watch, link)
        free(watch);
    dirty_paths->unwatched = (struct list){0};
    cursor = (struct map_cursor){0};
    for (const struct dirty_path *each = NULL; (each = map_next(dirty_paths->by_path, &cursor));)
        free(dirty_paths_take(dirty_paths, each->path));
}

void dirty_paths_close(struct dirty_paths *dirty_paths)
{
    file_close(&dirty_paths->fd);
    dirty_paths_clear(dirty_paths);
    map_free(dirty_paths->watches, NULL);
    map_free(dirty_paths->by_path, NULL);
}

/* Takes over `watch`. */
static int add_watch(struct dirty_paths *dirty_paths, struct watch *watch)
{
    const uint32_t events = SHALLOW_EVENTS | IN_EXCL_UNLINK | IN_ONLYDIR |
                            (watch->omitted ? 0 : IN_MODIFY) |
                            (*watch->path ? IN_DONT_FOLLOW : IN_MOVE_SELF);
    char *absolute = path_join(dirty_paths->root, watch->path);
    const int descriptor = inotify_add_watch(dirty_paths->fd, absolute, events);
    const int result = descriptor < 0 ? -errno : 0;
    free(absolute);
    if (result < 0) {
        free(watch);
        return result;
    }
    forget_watch(dirty_paths, descriptor);
    map_put(dirty_paths->watches, &descriptor, sizeof descriptor, watch);
    dirty_paths->shallow_count += watch->omitted > 0;
    return 0;
}

int dirty_paths_watch(struct dirty_paths *dirty_paths, const char *path)
{
    const int result = add_watch(dirty_paths, watch_new(path, 0));
    const size_t count = map_count(dirty_paths->watches) - dirty_paths->shallow_count;
    return count > dirty_paths->watch_limit ? -ENOSPC : result;
}

static bool may_spread(const struct dirty_paths *dirty_paths)
{
    return dirty_paths->shallow_count + dirty_paths->unwatched.count <
           SMALLER(dirty_paths->watch_limit / SHALLOW_SHARE, (size_t)SHALLOW_MAX);
}

static void spread_later(struct dirty_paths *dirty_paths, const char *directory, const char *name,
                         size_t omitted)
{
    if (!may_spread(dirty_paths))
        return;
    char *path = path_join(directory, name);
    list_append(&dirty_paths->unwatched, &watch_new(path, omitted)->link);
    free(path);
}

void dirty_paths_watch_omitted(struct dirty_paths *dirty_paths, const char *path)
{
    if (add_watch(dirty_paths, watch_new(path, strlen(path))) == 0)
        spread_later(dirty_paths, path, "", strlen(path));
}

bool dirty_paths_watch_more(struct dirty_paths *dirty_paths)
{
    struct watch *watch = LIST_ITEM(list_shift(&dirty_paths->unwatched), struct watch, link);
    if (!watch)
        return false;
    if (add_watch(dirty_paths, watch) < 0)
        return true;
    char *absolute = path_join(dirty_paths->root, watch->path);
    DIR *listing = opendir(absolute);
    free(absolute);
    if (!listing)
        return true;
    /* git changes none of its objects without a lock file elsewhere. */
    const bool is_git = text_equals(path_name(watch->path), ".git");
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        if (entry->d_type == DT_DIR && path_check_name(name, strlen(name), NULL) == 0 &&
            !(is_git && text_equals(name, "objects")))
            spread_later(dirty_paths, watch->path, name, watch->omitted);
    }
    closedir(listing);
    return true;
}

static void move_to(struct dirty_path *dirty_path, struct list *queue, bool is_first)
{
    if (dirty_path->queue)
        list_remove(dirty_path->queue, &dirty_path->link);
    dirty_path->queue = queue;
    list_insert(queue, is_first ? queue->first : NULL, &dirty_path->link);
}

struct dirty_path *dirty_paths_add(struct dirty_paths *dirty_paths, const char *path,
                                   struct list *queue, int64_t first, int64_t last)
{
    struct dirty_path *dirty_path = map_get_text(dirty_paths->by_path, path);
    if (!dirty_path) {
        const size_t size = strlen(path) + 1;
        dirty_path = mem_alloc(1, sizeof *dirty_path + size);
        memcpy(dirty_path->path, path, size);
        dirty_path->first = first;
        map_put_text(dirty_paths->by_path, path, dirty_path);
        queue = queue ? queue : &dirty_paths->waiting;
    }
    dirty_path->first = SMALLER(dirty_path->first, first);
    dirty_path->last = LARGER(dirty_path->last, last);
    if (queue)
        move_to(dirty_path, queue, false);
    return dirty_path;
}

void dirty_paths_put_first(struct dirty_path *dirty_path)
{
    struct list *queue = dirty_path->queue;
    list_remove(queue, &dirty_path->link);
    list_insert(queue, queue->first, &dirty_path->link);
}

void dirty_paths_begin_pass(struct dirty_paths *dirty_paths)
{
    LIST_EACH (dirty_path, &dirty_paths->waiting, struct dirty_path, link) {
        if (!text_equals(path_name(dirty_path->path), ".gitignore"))
            move_to(dirty_path, &dirty_paths->running, dirty_path->is_deep);
    }
    LIST_EACH (dirty_path, &dirty_paths->waiting, struct dirty_path, link)
        move_to(dirty_path, &dirty_paths->running, true);
}

struct dirty_path *dirty_paths_take(struct dirty_paths *dirty_paths, const char *path)
{
    struct dirty_path *dirty_path = map_remove_text(dirty_paths->by_path, path);
    if (dirty_path)
        list_remove(dirty_path->queue, &dirty_path->link);
    return dirty_path;
}

bool dirty_paths_is_temporary(const char *name)
{
    return text_starts_with(name, FILE_TEMPORARY_PREFIX) ||
           text_starts_with(name, TIMELINE_UNRECORDED_PREFIX);
}

static void mark_dirty(struct dirty_paths *dirty_paths, const char *path, bool is_deep, int64_t now)
{
    struct dirty_path *dirty_path = dirty_paths_add(dirty_paths, path, NULL, now, now);
    dirty_path->is_written = true;
    dirty_path->is_deep |= is_deep;
}

static void take_event(struct dirty_paths *dirty_paths, const struct inotify_event *event,
                       int64_t now)
{
    const uint32_t mask = event->mask;
    const struct watch *watch = map_get(dirty_paths->watches, &event->wd, sizeof event->wd);
    const bool is_root_gone = watch && !*watch->path && (mask & (IN_IGNORED | IN_MOVE_SELF));
    if ((mask & IN_Q_OVERFLOW) || is_root_gone) {
        mark_dirty(dirty_paths, "", true, now);
        dirty_paths->last_event_at = now;
    }
    if (mask & IN_IGNORED)
        forget_watch(dirty_paths, event->wd);
    if (!watch || event->len == 0 || dirty_paths_is_temporary(event->name))
        return;
    char *path = watch->omitted ? mem_copy(watch->path, watch->omitted)
                                : path_join(watch->path, event->name);
    const bool is_replaced = (mask & IN_ISDIR) && (mask & (IN_CREATE | IN_MOVE | IN_DELETE));
    if (strlen(path) <= PATH_LENGTH_LIMIT)
        mark_dirty(dirty_paths, path, is_replaced && !watch->omitted, now);
    if (!watch->omitted)
        dirty_paths->last_event_at = now;
    else if (is_replaced && (mask & (IN_CREATE | IN_MOVED_TO)))
        spread_later(dirty_paths, watch->path, event->name, watch->omitted);
    free(path);
}

/* Making a file is three events in a row. */
static bool repeats(const struct inotify_event *event, const struct inotify_event *previous)
{
    return previous && event->wd == previous->wd && event->len > 0 && event->len == previous->len &&
           !(event->mask & IN_ISDIR) && strcmp(event->name, previous->name) == 0;
}

void dirty_paths_read(struct dirty_paths *dirty_paths)
{
    _Alignas(struct inotify_event) uint8_t bytes[READ_SIZE];
    for (int reads = 0; reads < READS_MAX; reads++) {
        const ssize_t got = read(dirty_paths->fd, bytes, sizeof bytes);
        if (got <= 0)
            break;
        const int64_t now = clock_ms();
        const struct inotify_event *previous = NULL;
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            if (!repeats(event, previous))
                take_event(dirty_paths, event, now);
            previous = event;
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
}
