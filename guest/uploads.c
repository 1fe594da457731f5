#include "guest/uploads.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/link/services.h"
#include "guest/work.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define FOLDER "uploads-1"

enum {
    KEPT_S = 7 * 24 * 60 * 60,
    KEPT_BYTES = 1024 * 1024 * 1024,
    LEAST_BYTES = 64 * 1024, /* what each counts for at least, which bounds their number */
    FOLDER_DIGITS = 8,
};

/* Each has a folder of its own, so that it can keep its name. */
struct upload {
    char *folder;
    int64_t time_ms;
    uint64_t size;
};

static uint64_t size_of_files(const char *folder)
{
    uint64_t size = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            size += (uint64_t)status.st_size;
    }
    if (listing)
        closedir(listing);
    return LARGER(size, (uint64_t)LEAST_BYTES);
}

static void list_uploads(const char *top, struct buf *uploads)
{
    DIR *listing = opendir(top);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        struct stat status;
        if (entry->d_name[0] == '.' ||
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        struct upload upload = {
            .folder = path_join(top, entry->d_name),
            .time_ms = clock_ms_of(status.st_mtim),
        };
        upload.size = size_of_files(upload.folder);
        buf_append(uploads, &upload, sizeof(upload));
    }
    if (listing)
        closedir(listing);
}

static int newest_first(const void *a, const void *b)
{
    const int64_t one = ((const struct upload *)a)->time_ms;
    const int64_t other = ((const struct upload *)b)->time_ms;
    return (one < other) - (one > other);
}

void uploads_expire(const char *store, uint64_t room)
{
    char *top = path_join(store, FOLDER);
    struct buf list = {0};
    list_uploads(top, &list);
    struct upload *uploads = (void *)buf_text(&list);
    const size_t count = list.length / sizeof(*uploads);
    qsort(uploads, count, sizeof(*uploads), newest_first);
    for (size_t i = 0; i < count; i++) {
        room += uploads[i].size;
        if (room > KEPT_BYTES || time(NULL) - uploads[i].time_ms / 1000 > KEPT_S)
            file_remove_tree(uploads[i].folder, NULL);
        free(uploads[i].folder);
    }
    buf_free(&list);
    free(top);
}

static int receive(struct task *task, struct guest *guest, struct channel *channel,
                   const char *path, uint64_t size, struct error *error)
{
    int fd = -1;
    struct buf piece = {0};
    int result = file_open_private(path, O_EXCL, &fd, error);
    for (uint64_t left = size; result == 0 && left > 0; left -= piece.length) {
        result = channel_receive(task, channel, &piece, CLOCK_NEVER, error);
        if (result == 0 && piece.length > left)
            result = error_set(error, EINVAL, "the upload is longer than it was said to be");
        if (result == 0)
            result = file_write_all(fd, piece.data, piece.length, error);
        work_note(guest->work);
    }
    file_close(&fd);
    buf_free(&piece);
    return result;
}

static int store_upload(struct task *task, struct guest *guest, struct channel *channel,
                        const char *name, uint64_t size, struct error *error)
{
    uploads_expire(guest->store, size);
    char digits[FOLDER_DIGITS + 1];
    random_hex(digits, sizeof(digits));
    char *folder = mem_format("%s/" FOLDER "/%s", guest->store, digits);
    char *path = path_join(folder, name);
    int result = file_make_directories(folder, error);
    if (result == 0)
        result = receive(task, guest, channel, path, size, error);
    if (result == 0)
        result = channel_send(task, channel, path, strlen(path), CLOCK_NEVER, error);
    if (result < 0)
        file_remove_tree(folder, NULL);
    free(path);
    free(folder);
    return result;
}

int uploads_serve(struct task *task, struct guest *guest, struct channel *channel,
                  const struct buf *opening, struct error *error)
{
    struct unpack in = unpack_start(opening->data, opening->length);
    char *name = unpack_text(&in, PATH_NAME_LIMIT);
    const uint64_t size = unpack_at_most(&in, UPLOAD_SIZE_MAX);
    int result = in.failed ? error_set(error, EINVAL, "the request to upload is malformed")
                           : path_check_name(name, strlen(name), error);
    if (result == 0 && !guest->store)
        result = error_set(error, EACCES, "the user can write to no folder outside the root");
    if (result == 0)
        result = store_upload(task, guest, channel, name, size, error);
    free(name);
    return result;
}
