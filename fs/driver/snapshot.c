#include "fs/driver/snapshot.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "fs/model/stored.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The format's version is in the name. */
static char *snapshot_path(const struct volume *volume)
{
    char *folder = NULL;
    if (volume->is_hidden || sandbox_directory(volume->sandbox, PLACE_CACHE, &folder, NULL) < 0)
        return NULL;
    char *path = path_join(folder, "listings-2");
    free(folder);
    return path;
}

/* It has a checksum, so it is worth no wait for the disk. */
void snapshot_save(const struct volume *volume)
{
    char *path =
        volume->connectivity == CONNECTIVITY_GONE || !volume->model.tree.root->directory->listing
            ? NULL
            : snapshot_path(volume);
    if (!path)
        return;
    char *temporary = mem_format("%s.%d", path, (int)getpid());
    struct buf out = {0};
    stored_pack(&out, &volume->model);
    int fd = -1;
    if (file_open_private(temporary, O_TRUNC, &fd, NULL) == 0 &&
        file_write_all(fd, out.data, out.length, NULL) == 0) {
        /* A rename over another file makes ext4 write this one out. */
        unlink(path);
        rename(temporary, path);
    }
    file_close(&fd);
    unlink(temporary);
    free(temporary);
    free(path);
    buf_free(&out);
}

void snapshot_load(struct volume *volume)
{
    char *path = snapshot_path(volume);
    struct buf saved = {0};
    if (path && file_read(path, (size_t)STORED_BYTES * 4, &saved, NULL) == 0)
        stored_unpack(&volume->model, &saved);
    buf_free(&saved);
    free(path);
}
