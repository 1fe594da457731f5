/* file_remove_tree. One directory is open at a time, so depth costs no stack and no descriptors. */
#include "core/base/file.h"

#include "core/base/strings.h"
#include "core/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_DIRECTORY = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

/* A directory on the way down. */
struct level {
    struct level *above;
    struct stat status;
    struct strings full; /* its directories that had content */
    size_t next;         /* the one of those that is being emptied */
};

struct walk {
    struct level *level;
    DIR *directory; /* that of `level` */
    int failure;    /* the first */
};

static void note(struct walk *walk, int result)
{
    walk->failure = walk->failure < 0 ? walk->failure : result;
}

/* ENOTEMPTY for a directory with content. A mount point gives EBUSY, so none is ever entered. */
static int remove_entry(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 ||
        (errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0))
        return 0;
    return errno == ENOENT ? 0 : -errno;
}

static int move_to(struct walk *walk, int parent, const char *name, struct stat *status)
{
    int fd = openat(parent, name, OPEN_DIRECTORY);
    if (fd < 0 || fstat(fd, status) < 0) {
        const int result = error_errno(NULL, "cannot open");
        file_close(&fd);
        return result;
    }
    if (walk->directory)
        closedir(walk->directory);
    walk->directory = mem_require(fdopendir(fd));
    return 0;
}

/* Enters a directory and removes all in it that goes at once. */
static int descend(struct walk *walk, int parent, const char *name)
{
    /* Build tools leave read-only directories behind. */
    (void)fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    struct stat status = {0};
    const int result = move_to(walk, parent, name, &status);
    if (result < 0)
        return result;
    struct level *level = MEM_NEW(struct level);
    *level = (struct level){.above = walk->level, .status = status};
    walk->level = level;
    for (const struct dirent *entry; (entry = readdir(walk->directory));) {
        if (text_equals(entry->d_name, ".") || text_equals(entry->d_name, ".."))
            continue;
        const int removed = remove_entry(dirfd(walk->directory), entry->d_name);
        if (removed == -ENOTEMPTY)
            strings_add(&level->full, entry->d_name);
        else
            note(walk, removed);
    }
    return 0;
}

static void drop_level(struct walk *walk)
{
    struct level *level = walk->level;
    walk->level = level->above;
    strings_free(&level->full);
    free(level);
}

/* Leaves a directory and removes it. If it was moved meanwhile, ".." may lie outside the tree. */
static int ascend(struct walk *walk)
{
    drop_level(walk);
    struct level *level = walk->level;
    struct stat status = {0};
    const int result = move_to(walk, dirfd(walk->directory), "..", &status);
    if (result < 0 || status.st_dev != level->status.st_dev ||
        status.st_ino != level->status.st_ino)
        return result < 0 ? result : -ESTALE;
    note(walk, remove_entry(dirfd(walk->directory), level->full.items[level->next++]));
    return 0;
}

static int empty_tree(const char *path)
{
    struct walk walk = {0};
    int result = descend(&walk, AT_FDCWD, path);
    while (result == 0 && walk.level) {
        struct level *level = walk.level;
        if (level->next < level->full.count) {
            const int entered =
                descend(&walk, dirfd(walk.directory), level->full.items[level->next]);
            level->next += entered < 0;
            note(&walk, entered);
        } else if (level->above) {
            result = ascend(&walk);
        } else {
            break;
        }
    }
    note(&walk, result);
    while (walk.level)
        drop_level(&walk);
    if (walk.directory)
        closedir(walk.directory);
    return walk.failure;
}

int file_remove_tree(const char *path, struct error *error)
{
    int result = remove_entry(AT_FDCWD, path);
    if (result == -ENOTEMPTY && (result = empty_tree(path)) == 0)
        result = remove_entry(AT_FDCWD, path);
    errno = -result;
    return result < 0 ? error_errno(error, "cannot remove %s", path) : 0;
}
