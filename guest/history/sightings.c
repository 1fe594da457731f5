#include "guest/history/sightings.h"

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

int sightings_open(struct sightings *sightings, const char *root, const char *own_folder)
{
    const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return -errno;
    inotify_add_watch(fd, own_folder, IN_DELETE);
    *sightings = (struct sightings){
        .root = root,
        .fd = fd,
        .watches = map_new(),
        .watch_limit = find_watch_limit(),
        .by_path = map_new(),
    };
    return 0;
}

static void forget_watch(struct sightings *sightings, int descriptor)
{
    struct watch *watch = map_remove(sightings->watches, &descriptor, sizeof descriptor);
    sightings->shallow_count -= watch && watch->omitted;
    free(watch);
}

void sightings_clear(struct sightings *sightings)
{
    struct map_cursor cursor = {0};
    while (map_next(sightings->watches, &cursor)) {
        int descriptor = 0;
        memcpy(&descriptor, cursor.key, sizeof descriptor);
        inotify_rm_watch(sightings->fd, descriptor);
        forget_watch(sightings, descriptor);
    }
    LIST_EACH (watch, &sightings->unwatched, struct watch, link)
        free(watch);
    sightings->unwatched = (struct list){0};
    cursor = (struct map_cursor){0};
    for (const struct sighting *each = NULL; (each = map_next(sightings->by_path, &cursor));)
        free(sightings_take(sightings, each->path));
}

void sightings_close(struct sightings *sightings)
{
    file_close(&sightings->fd);
    sightings_clear(sightings);
    map_free(sightings->watches, NULL);
    map_free(sightings->by_path, NULL);
}

/* Takes over `watch`. */
static int add_watch(struct sightings *sightings, struct watch *watch)
{
    const uint32_t events = SHALLOW_EVENTS | IN_EXCL_UNLINK | IN_ONLYDIR |
                            (watch->omitted ? 0 : IN_MODIFY) |
                            (*watch->path ? IN_DONT_FOLLOW : IN_MOVE_SELF);
    char *absolute = path_join(sightings->root, watch->path);
    const int descriptor = inotify_add_watch(sightings->fd, absolute, events);
    const int result = descriptor < 0 ? -errno : 0;
    free(absolute);
    if (result < 0) {
        free(watch);
        return result;
    }
    forget_watch(sightings, descriptor);
    map_put(sightings->watches, &descriptor, sizeof descriptor, watch);
    sightings->shallow_count += watch->omitted > 0;
    return 0;
}

int sightings_watch(struct sightings *sightings, const char *path)
{
    const int result = add_watch(sightings, watch_new(path, 0));
    const size_t count = map_count(sightings->watches) - sightings->shallow_count;
    return count > sightings->watch_limit ? -ENOSPC : result;
}

static bool may_spread(const struct sightings *sightings)
{
    return sightings->shallow_count + sightings->unwatched.count <
           SMALLER(sightings->watch_limit / SHALLOW_SHARE, (size_t)SHALLOW_MAX);
}

static void spread_later(struct sightings *sightings, const char *directory, const char *name,
                         size_t omitted)
{
    if (!may_spread(sightings))
        return;
    char *path = path_join(directory, name);
    list_append(&sightings->unwatched, &watch_new(path, omitted)->link);
    free(path);
}

void sightings_watch_omitted(struct sightings *sightings, const char *path)
{
    if (add_watch(sightings, watch_new(path, strlen(path))) == 0)
        spread_later(sightings, path, "", strlen(path));
}

bool sightings_spread(struct sightings *sightings)
{
    struct watch *watch = LIST_ITEM(list_shift(&sightings->unwatched), struct watch, link);
    if (!watch)
        return false;
    if (add_watch(sightings, watch) < 0)
        return true;
    char *absolute = path_join(sightings->root, watch->path);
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
            spread_later(sightings, watch->path, name, watch->omitted);
    }
    closedir(listing);
    return true;
}

static void move_to(struct sighting *sighting, struct list *queue, bool is_first)
{
    if (sighting->queue)
        list_remove(sighting->queue, &sighting->link);
    sighting->queue = queue;
    list_insert(queue, is_first ? queue->first : NULL, &sighting->link);
}

struct sighting *sightings_add(struct sightings *sightings, const char *path, struct list *queue,
                               int64_t first, int64_t last)
{
    struct sighting *sighting = map_get_text(sightings->by_path, path);
    if (!sighting) {
        const size_t size = strlen(path) + 1;
        sighting = mem_alloc(1, sizeof *sighting + size);
        memcpy(sighting->path, path, size);
        sighting->first = first;
        map_put_text(sightings->by_path, path, sighting);
        queue = queue ? queue : &sightings->waiting;
    }
    sighting->first = SMALLER(sighting->first, first);
    sighting->last = LARGER(sighting->last, last);
    if (queue)
        move_to(sighting, queue, false);
    return sighting;
}

void sightings_put_first(struct sighting *sighting)
{
    struct list *queue = sighting->queue;
    list_remove(queue, &sighting->link);
    list_insert(queue, queue->first, &sighting->link);
}

void sightings_begin_pass(struct sightings *sightings)
{
    LIST_EACH (sighting, &sightings->waiting, struct sighting, link) {
        if (!text_equals(path_name(sighting->path), ".gitignore"))
            move_to(sighting, &sightings->running, sighting->is_deep);
    }
    LIST_EACH (sighting, &sightings->waiting, struct sighting, link)
        move_to(sighting, &sightings->running, true);
}

struct sighting *sightings_take(struct sightings *sightings, const char *path)
{
    struct sighting *sighting = map_remove_text(sightings->by_path, path);
    if (sighting)
        list_remove(sighting->queue, &sighting->link);
    return sighting;
}

bool sightings_is_passing(const char *name)
{
    return text_starts_with(name, FILE_TEMPORARY_PREFIX) ||
           text_starts_with(name, TIMELINE_UNRECORDED_PREFIX);
}

static void sight(struct sightings *sightings, const char *path, bool is_deep, int64_t now)
{
    struct sighting *sighting = sightings_add(sightings, path, NULL, now, now);
    sighting->is_written = true;
    sighting->is_deep |= is_deep;
}

static void take_event(struct sightings *sightings, const struct inotify_event *event, int64_t now)
{
    const uint32_t mask = event->mask;
    const struct watch *watch = map_get(sightings->watches, &event->wd, sizeof event->wd);
    const bool is_root_gone = watch && !*watch->path && (mask & (IN_IGNORED | IN_MOVE_SELF));
    if ((mask & IN_Q_OVERFLOW) || is_root_gone) {
        sight(sightings, "", true, now);
        sightings->stirred_at = now;
    }
    if (mask & IN_IGNORED)
        forget_watch(sightings, event->wd);
    if (!watch || event->len == 0 || sightings_is_passing(event->name))
        return;
    char *path = watch->omitted ? mem_copy(watch->path, watch->omitted)
                                : path_join(watch->path, event->name);
    const bool is_replaced = (mask & IN_ISDIR) && (mask & (IN_CREATE | IN_MOVE | IN_DELETE));
    if (strlen(path) <= PATH_LENGTH_LIMIT)
        sight(sightings, path, is_replaced && !watch->omitted, now);
    if (!watch->omitted)
        sightings->stirred_at = now;
    else if (is_replaced && (mask & (IN_CREATE | IN_MOVED_TO)))
        spread_later(sightings, watch->path, event->name, watch->omitted);
    free(path);
}

/* Making a file is three events in a row. */
static bool repeats(const struct inotify_event *event, const struct inotify_event *previous)
{
    return previous && event->wd == previous->wd && event->len > 0 && event->len == previous->len &&
           !(event->mask & IN_ISDIR) && strcmp(event->name, previous->name) == 0;
}

void sightings_read(struct sightings *sightings)
{
    _Alignas(struct inotify_event) uint8_t bytes[READ_SIZE];
    for (int reads = 0; reads < READS_MAX; reads++) {
        const ssize_t got = read(sightings->fd, bytes, sizeof bytes);
        if (got <= 0)
            break;
        const int64_t now = clock_ms();
        const struct inotify_event *previous = NULL;
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            if (!repeats(event, previous))
                take_event(sightings, event, now);
            previous = event;
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
}
