#include "core/files/draft.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/files/entry.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

char *draft_temporary_path(const char *directory)
{
    enum { PREFIX_LENGTH = sizeof FILE_TEMPORARY_PREFIX - 1 };
    char name[PREFIX_LENGTH + 17] = FILE_TEMPORARY_PREFIX;
    random_hex(name + PREFIX_LENGTH, sizeof name - PREFIX_LENGTH);
    return path_join(directory, name);
}

int draft_create(struct draft *draft, int folder, const char *directory)
{
    *draft = (struct draft){.folder = folder, .fd = -1};
    if (access("/proc/self/fd", X_OK) == 0)
        draft->fd =
            openat(folder, directory[0] ? directory : ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (draft->fd >= 0)
        return 0;
    draft->path = draft_temporary_path(directory);
    draft->fd = openat(folder, draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return draft->fd < 0 ? -errno : 0;
}

int draft_name(struct draft *draft, int folder, const char *path)
{
    if (!draft->path) {
        char own[32];
        snprintf(own, sizeof own, "/proc/self/fd/%d", draft->fd);
        return linkat(AT_FDCWD, own, folder, path, AT_SYMLINK_FOLLOW) < 0 ? -errno : 0;
    }
    if (renameat(draft->folder, draft->path, folder, path) < 0)
        return -errno;
    free(draft->path);
    draft->path = NULL;
    return 0;
}

int draft_publish(struct draft *draft, const char *name)
{
    if (!draft->path) {
        char *temporary = draft_temporary_path("");
        const int result = draft_name(draft, draft->folder, temporary);
        draft->path = temporary;
        if (result < 0)
            return result;
    }
    return draft_name(draft, draft->folder, name);
}

void draft_close(struct draft *draft)
{
    if (draft->path)
        unlinkat(draft->folder, draft->path, 0);
    free(draft->path);
    draft->path = NULL;
    file_close(&draft->fd);
}
