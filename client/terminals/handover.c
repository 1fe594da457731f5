#include "client/terminals/handover.h"

#include "client/link/link.h"
#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/link/services.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

enum { PIECE = 128 * 1024, NAME_KEPT = 200, IMAGE_HEAD = 16 };

static const struct image {
    const char *signature; /* a ? stands for any byte */
    size_t length;
    const char *extension;
    const char *other_extension;
} images[] = {
    {"\x89PNG\r\n\x1a\n", 8, ".png", ".png"},
    {"\xff\xd8\xff", 3, ".jpg", ".jpeg"},
    {"GIF87a", 6, ".gif", ".gif"},
    {"GIF89a", 6, ".gif", ".gif"},
    {"RIFF????WEBP", 12, ".webp", ".webp"},
    {"BM????\0\0\0\0", 10, ".bmp", ".bmp"},
    {"II*\0", 4, ".tiff", ".tif"},
    {"MM\0*", 4, ".tiff", ".tif"},
};

static const struct image *find_image(const char *head, size_t length)
{
    for (const struct image *image = images; image < images + COUNT_OF(images); image++) {
        size_t same = 0;
        while (same < SMALLER(length, image->length) &&
               (image->signature[same] == '?' || image->signature[same] == head[same]))
            same++;
        if (same == image->length)
            return image;
    }
    return NULL;
}

static const struct image *image_in(int fd)
{
    char head[IMAGE_HEAD];
    const ssize_t length = pread(fd, head, sizeof(head), 0);
    return length > 0 ? find_image(head, (size_t)length) : NULL;
}

bool handover_is_image(int fd)
{
    return image_in(fd) != NULL;
}

int handover_open(const char *path, int *fd, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s is not a file; `easel cp -r` copies a folder", path);
    if (status.st_size > UPLOAD_SIZE_MAX)
        return error_set(error, EFBIG, "%s is over %d MiB; copy it with `easel cp`", path,
                         UPLOAD_SIZE_MAX >> 20);
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return *fd < 0 ? error_errno(error, "cannot read %s", path) : 0;
}

static bool is_plain(utf8proc_int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND) || code == '.' ||
           code == '-' || code == '+';
}

/* Agents know an image by its extension, and few of them unquote a pasted path. */
static char *choose_name(const char *name, int fd)
{
    struct buf plain = {0};
    const char *at = name + (strlen(name) > NAME_KEPT ? strlen(name) - NAME_KEPT : 0);
    while (*at) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, -1, &code);
        if (size > 0 && is_plain(code))
            buf_append(&plain, at, (size_t)size);
        else
            buf_append_byte(&plain, '_');
        at += LARGER(size, 1);
    }
    const struct image *image = image_in(fd);
    const char *extension = strrchr(buf_text(&plain), '.');
    if (image && (!extension || (strcasecmp(extension, image->extension) != 0 &&
                                 strcasecmp(extension, image->other_extension) != 0)))
        buf_append_text(&plain, image->extension);
    return buf_take(&plain);
}

static int send_content(struct task *task, struct channel *channel, int fd, int64_t size,
                        struct error *error)
{
    uint8_t *piece = mem_alloc(PIECE, 1);
    int result = 0;
    for (int64_t at = 0; result == 0 && at < size; at += PIECE) {
        const size_t length = (size_t)SMALLER(size - at, PIECE);
        result = file_read_at(fd, piece, length, at, error);
        if (result == 0)
            result = channel_send(task, channel, piece, length, CLOCK_NEVER, error);
    }
    free(piece);
    return result == -EPIPE ? 0 : result; /* its answer says why */
}

static int receive_path(struct task *task, struct channel *channel, char **stored,
                        struct error *error)
{
    struct buf path = {0};
    int result = channel_receive(task, channel, &path, CLOCK_NEVER, error);
    if (result == 0 && (*buf_text(&path) != '/' || path.length > PATH_LENGTH_LIMIT ||
                        !text_is_printable(buf_text(&path), path.length)))
        result = error_set(error, EPROTO, "its answer is not a path");
    if (result == 0)
        *stored = buf_take(&path);
    buf_free(&path);
    return result;
}

int handover_upload(struct task *task, struct sandbox *sandbox, int fd, const char *name,
                    char **stored, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_errno(error, "cannot read %s", name);
    char *plain = choose_name(name, fd);
    struct buf opening = {0};
    pack_text(&opening, plain);
    pack_number(&opening, (uint64_t)status.st_size);
    const struct access access = {ACCESS_WAKES, "an upload"};
    struct channel *channel = NULL;
    int result = link_open(task, link_of(sandbox), &access, SERVICE_UPLOAD, WIRE_BULK, &opening,
                           &channel, error);
    if (result == 0) {
        channel_set_outage_limit(channel, sandbox_settings(sandbox)->timeout_ms);
        result = send_content(task, channel, fd, status.st_size, error);
    }
    if (result == 0)
        result = receive_path(task, channel, stored, error);
    channel_close(channel);
    buf_free(&opening);
    free(plain);
    return result < 0
               ? error_prefix(error, result, "cannot upload %s to %s", name, sandbox_title(sandbox))
               : 0;
}
