#include "guest/files/kept.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/files/messages.h"
#include "guest/files/byte_range.h"
#include "guest/files/call.h"
#include "guest/files/expiry.h"
#include "guest/files/services.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *path_of(const struct guest *guest, const char *name, const char *suffix)
{
    return mem_format("%s/" KEPT_FOLDER "/%s%s", call_store(guest), name, suffix);
}

static int write_info(const char *path, const struct kept_version *version)
{
    int fd = -1;
    int result = file_open_private(path, O_TRUNC, &fd, NULL);
    if (result == 0 && dprintf(fd, "%d %s", (int)version->kind, version->label) < 0)
        result = -errno;
    file_close(&fd);
    return result;
}

struct copying {
    const struct kept_version *version;
    const char *to;
    int result;
};

static void copy_content(void *argument)
{
    struct copying *copying = argument;
    const struct kept_version *version = copying->version;
    const struct byte_range whole = {version->fd, 0, look_at_open(version->fd).size};
    int fd = -1;
    uint64_t copied = 0;
    copying->result = file_open_private(copying->to, O_TRUNC, &fd, NULL);
    if (copying->result == 0 && version->target)
        copying->result = file_write_all(fd, version->target, strlen(version->target), NULL);
    else if (copying->result == 0)
        copying->result = byte_range_copy(whole, fd, 0, &copied);
    file_close(&fd);
}

static int store_content(struct task *task, const struct guest *guest,
                         const struct kept_version *version, const char *path)
{
    const struct place *place = version->place;
    if (place && linkat(place->folder, place->name, AT_FDCWD, path, 0) == 0)
        return 0;
    struct stat status = {0};
    if (!version->target && fstat(version->fd, &status) < 0)
        return -EACCES;
    expiry_make_space(task, guest, (uint64_t)status.st_blocks * S_BLKSIZE, version->name);
    struct copying copying = {.version = version, .to = path};
    task_offload(task, copy_content, &copying);
    return copying.result;
}

/* It gets its name by a rename, so that neither a fragment nor a gap is ever under that. */
int kept_save(struct task *task, const struct guest *guest, const struct kept_version *version)
{
    free(call_store_folder(guest, KEPT_FOLDER));
    char *info = path_of(guest, version->name, KEPT_INFO);
    char *part = path_of(guest, version->name, ".part");
    char *content = path_of(guest, version->name, "");
    unlink(part);
    int result = write_info(info, version);
    if (result == 0)
        result = store_content(task, guest, version, part);
    if (result == 0 && rename(part, content) < 0)
        result = -errno;
    unlink(part); /* a rename between two names of one file leaves both */
    if (result < 0 && access(content, F_OK) < 0)
        unlink(info);
    free(content);
    free(part);
    free(info);
    return result;
}

int kept_open(const struct guest *guest, const char *name, int *fd)
{
    char *path = path_of(guest, name, "");
    const int result = look_open(AT_FDCWD, path, fd);
    free(path);
    return result;
}

/* Leaves the path in `label`. */
static enum file_kept read_info(const struct guest *guest, const char *name, struct buf *label)
{
    char *content = path_of(guest, name, "");
    char *info = path_of(guest, name, KEPT_INFO);
    enum file_kept kind = KEPT_NOTHING;
    buf_truncate(label, 0);
    if (access(content, F_OK) == 0 && file_read(info, PATH_LENGTH_LIMIT + 2, label, NULL) == 0 &&
        label->length > 2) {
        kind = label->data[0] == '0' + KEPT_CONFLICT ? KEPT_CONFLICT : KEPT_VERSION;
        buf_consume(label, 2);
    }
    free(info);
    free(content);
    return kind;
}

enum file_kept kept_kind(const struct guest *guest, const char *name)
{
    struct buf label = {0};
    const enum file_kept kind = read_info(guest, name, &label);
    buf_free(&label);
    return kind;
}

int kept_drop(const struct guest *guest, const char *name)
{
    static const char *const suffixes[] = {"", ".part", KEPT_INFO};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(suffixes); i++) {
        char *path = path_of(guest, name, suffixes[i]);
        result = unlink(path) < 0 && errno != ENOENT ? -errno : 0;
        free(path);
    }
    return result;
}

/* The content is never without an .info file, through which alone it is found. */
void kept_set_aside(const struct guest *guest, const char *name)
{
    char *spare = message_kept_name(random_u64(), 1);
    char *paths[] = {path_of(guest, name, KEPT_INFO), path_of(guest, spare, KEPT_INFO),
                     path_of(guest, name, ""), path_of(guest, spare, "")};
    if (link(paths[0], paths[1]) == 0 && rename(paths[2], paths[3]) == 0)
        unlink(paths[0]);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    free(spare);
}

bool kept_parse_name(const char *name, uint64_t *journal, uint64_t *number)
{
    char *end = NULL;
    *journal = strtoull(name, &end, 16);
    *number = *end == '-' ? strtoull(end + 1, NULL, 10) : 0;
    return *end == '-';
}

static int list_kept(struct task *task, struct call *call, struct error *error)
{
    struct expiry_list list = expiry_list(task, call->guest);
    struct buf label = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < SMALLER(list.count, (size_t)MESSAGE_KEPT_MAX); i++) {
        const struct expiry_item *item = &list.items[i];
        uint64_t journal = 0;
        uint64_t number = 0;
        if (!kept_parse_name(item->name, &journal, &number) ||
            read_info(call->guest, item->name, &label) == KEPT_NOTHING ||
            path_check(buf_text(&label), label.length, NULL) < 0)
            continue;
        pack_number(&call->records.draft, journal);
        pack_number(&call->records.draft, number);
        pack_signed(&call->records.draft, item->time);
        pack_text(&call->records.draft, buf_text(&label));
        result = records_put(task, &call->records, error);
    }
    buf_free(&label);
    expiry_list_free(&list);
    return result;
}

int files_serve_kept(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, list_kept, error);
}

static int drop_kept(struct task *task, struct call *call, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    char *name = message_unpack_name(&in);
    result = call_check(&in, error);
    if (result == 0) {
        pack_number(&call->records.draft, (uint64_t)-kept_drop(call->guest, name));
        result = records_put(task, &call->records, error);
    }
    free(name);
    return result;
}

int files_serve_drop(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, drop_kept, error);
}
