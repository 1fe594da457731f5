#include "guest/files/openers.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { COST_SHARE = 10 }; /* at most one part in this of a batch's time goes to looking */

struct identity {
    uint64_t device;
    uint64_t inode;
};

/* A network file system that hangs is not asked. */
static void note_files(struct map *files, long pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%ld/fd", pid);
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct statx file;
        if (statx(dirfd(listing), entry->d_name, AT_STATX_DONT_SYNC, STATX_INO, &file) < 0)
            continue;
        const struct identity identity = {makedev(file.stx_dev_major, file.stx_dev_minor),
                                          file.stx_ino};
        map_put(files, &identity, sizeof identity, files);
    }
    closedir(listing);
}

static void look(void *files)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != getpid())
            note_files(files, pid);
    }
    closedir(listing);
}

bool openers_have(struct task *task, struct openers *openers, const struct stat *file)
{
    const int64_t began = clock_ms();
    if (!openers->files || began > openers->fresh_until) {
        openers_free(openers);
        openers->files = map_new();
        task_offload(task, look, openers->files);
        openers->fresh_until = clock_ms() + (clock_ms() - began + 1) * COST_SHARE;
    }
    const struct identity identity = {file->st_dev, file->st_ino};
    return map_get(openers->files, &identity, sizeof identity) != NULL;
}

void openers_free(struct openers *openers)
{
    if (openers->files)
        map_free(openers->files, NULL);
    openers->files = NULL;
}
