#include "guest/files/watches.h"

#include "core/base/map.h"
#include "core/base/path.h"
#include "guest/files/call.h"

#include <sys/inotify.h>
#include <unistd.h>

struct watch {
    int descriptor;
    char *path;
};

struct watches {
    const char *root;
    int fd;
    struct map *by_descriptor;
    struct map *by_path;
};

struct watches *watches_open(const char *root)
{
    const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct watches *watches = MEM_NEW(struct watches);
    *watches = (struct watches){root, fd, map_new(), map_new()};
    return watches;
}

static void free_watch(void *value)
{
    struct watch *watch = value;
    free(watch->path);
    free(watch);
}

void watches_close(struct watches *watches)
{
    if (!watches)
        return;
    close(watches->fd);
    map_free(watches->by_descriptor, NULL);
    map_free(watches->by_path, free_watch);
    free(watches);
}

int watches_fd(const struct watches *watches)
{
    return watches->fd;
}

int watches_add(struct watches *watches, const char *path)
{
    const uint32_t events = IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB |
                            IN_CLOSE_WRITE | IN_MOVE_SELF | IN_EXCL_UNLINK;
    char *absolute = path_join(watches->root, call_at(path));
    const int descriptor =
        inotify_add_watch(watches->fd, absolute, events | IN_ONLYDIR | IN_DONT_FOLLOW);
    const int code = -errno;
    free(absolute);
    if (descriptor < 0)
        return code;
    const struct watch *known = map_get(watches->by_descriptor, &descriptor, sizeof descriptor);
    if (known != map_get_text(watches->by_path, path))
        return -EEXIST;
    if (known)
        return 0;
    struct watch *watch = MEM_NEW(struct watch);
    *watch = (struct watch){descriptor, mem_string(path)};
    map_put(watches->by_descriptor, &descriptor, sizeof descriptor, watch);
    map_put_text(watches->by_path, path, watch);
    return 0;
}

bool watches_holds(const struct watches *watches, const char *path)
{
    return map_get_text(watches->by_path, path) != NULL;
}

const char *watches_path(const struct watches *watches, int descriptor)
{
    const struct watch *watch = map_get(watches->by_descriptor, &descriptor, sizeof descriptor);
    return watch ? watch->path : NULL;
}

void watches_remove(struct watches *watches, const char *path)
{
    struct watch *watch = map_remove_text(watches->by_path, path);
    if (!watch)
        return;
    inotify_rm_watch(watches->fd, watch->descriptor);
    map_remove(watches->by_descriptor, &watch->descriptor, sizeof watch->descriptor);
    free_watch(watch);
}

void watches_remove_tree(struct watches *watches, const char *path)
{
    struct map_cursor cursor = {0};
    const struct watch *watch = NULL;
    while ((watch = map_next(watches->by_path, &cursor))) {
        if (path_below(path, watch->path))
            watches_remove(watches, watch->path);
    }
}
