/* Content: small files whole, and ranges of any file or their hashes. */
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/strings.h"
#include "core/files/messages.h"
#include "guest/files/byte_range.h"
#include "guest/files/call.h"
#include "guest/files/kept.h"
#include "guest/files/look.h"
#include "guest/files/services.h"
#include "guest/files/stage.h"
#include "guest/work.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

static int read_paths(struct task *task, struct call *call, struct strings *paths,
                      struct error *error)
{
    struct unpack in;
    int result = 0;
    while (result == 0 && (result = records_next(task, &call->records, &in, error)) == 0) {
        strings_adopt(paths, message_unpack_path(&in));
        result = call_check(&in, error);
    }
    return result == -EPIPE ? 0 : result;
}

static int fetch(struct task *task, struct call *call, struct error *error)
{
    struct strings paths = {0};
    struct buf content = {0};
    struct buf *record = &call->records.draft;
    int result = read_paths(task, call, &paths, error);
    for (size_t i = 0; result == 0 && i < paths.count; i++) {
        struct file_entry entry = {0};
        const int failure =
            look_read_whole(call->root, paths.items[i], MESSAGE_SMALL_MAX, &entry, &content);
        pack_number(record, (uint64_t)-failure);
        message_pack_entry(record, &entry);
        pack_bytes(record, content.data, failure < 0 ? 0 : content.length);
        result = records_put(task, &call->records, error);
    }
    buf_free(&content);
    strings_free(&paths);
    return result;
}

int files_serve_fetch(struct task *task, struct guest *guest, struct channel *channel,
                      const struct buf *opening, struct error *error)
{
    (void)opening;
    work_note(guest->work);
    return call_run(task, guest, channel, fetch, error);
}

struct range {
    int fd;
    uint64_t offset;
    uint64_t size;
    bool may_stage;
    int refusal;
    char *staged_path;
    uint64_t staged_size;
    int stage_result;
};

static int open_range(struct task *task, struct call *call, struct range *range,
                      struct error *error)
{
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    const bool is_kept = unpack_at_most(&in, 1);
    char *path = message_unpack_path(&in);
    range->offset = unpack_at_most(&in, INT64_MAX / 2);
    range->size = unpack_at_most(&in, INT64_MAX / 2);
    range->may_stage = unpack_at_most(&in, 1);
    result = call_check(&in, error);
    if (result == 0)
        range->refusal = is_kept ? -kept_open(call->guest, path, &range->fd)
                                 : -look_open(call->root, path, &range->fd);
    free(path);
    return result;
}

static void copy_to_stage(void *argument)
{
    struct range *range = argument;
    int copy = -1;
    range->stage_result = file_open_private(range->staged_path, 0, &copy, NULL);
    if (range->stage_result == 0)
        range->stage_result =
            byte_range_copy((struct byte_range){range->fd, range->offset, range->size}, copy, 0,
                            &range->staged_size);
    file_close(&copy);
}

/* Returns the folder, or NULL where the bytes are better, or only, sent over the link. */
static char *stage_range(struct task *task, struct call *call, struct range *range)
{
    const uint64_t size = look_at_open(range->fd).size;
    if (!range->may_stage || size < range->offset + MESSAGE_SMALL_MAX)
        return NULL;
    char *folder = stage_make(call->guest);
    if (!folder)
        return NULL;
    range->staged_path = path_join(folder, "range");
    task_offload(task, copy_to_stage, range);
    if (range->stage_result < 0 || range->staged_size == 0) {
        stage_remove(folder);
        return NULL;
    }
    pack_number(&call->records.draft, READ_STAGED);
    pack_text(&call->records.draft, range->staged_path);
    pack_number(&call->records.draft, range->staged_size);
    records_post(&call->records);
    return folder;
}

static int send_range(struct task *task, struct call *call, struct range *range,
                      struct error *error)
{
    struct buf *record = &call->records.draft;
    int result = 0;
    for (uint64_t done = 0; result == 0 && done < range->size;) {
        const size_t wanted = SMALLER(range->size - done, (uint64_t)MESSAGE_PIECE_SIZE);
        pack_number(record, READ_BYTES);
        const ssize_t got =
            pread(range->fd, buf_reserve(record, wanted), wanted, (off_t)(range->offset + done));
        if (got <= 0) {
            range->refusal = got < 0 ? errno : 0;
            buf_truncate(record, 0);
            break;
        }
        buf_commit(record, (size_t)got);
        done += (uint64_t)got;
        work_note(call->guest->work);
        result = records_put(task, &call->records, error);
    }
    return result;
}

/*
 * Bytes that were read before a write must not pass for the version after it. As the version from
 * before, they are replaced when that write is reported. Returns whether there was such a write.
 */
static bool pack_version_read(struct buf *out, const struct file_entry *before, int fd)
{
    const struct file_entry after = look_at_open(fd);
    message_pack_entry(out, after.size < before->size ? &after : before);
    return after.size != before->size || after.mtime != before->mtime;
}

static int read_range(struct task *task, struct call *call, bool tells_torn, struct error *error)
{
    struct range range = {.fd = -1};
    char *stage = NULL;
    int result = open_range(task, call, &range, error);
    const struct file_entry entry = look_at_open(range.fd);
    if (result == 0 && range.refusal == 0 && !(stage = stage_range(task, call, &range)))
        result = send_range(task, call, &range, error);
    if (result == 0) {
        pack_number(&call->records.draft, READ_END);
        pack_number(&call->records.draft, (uint64_t)range.refusal);
        const bool is_torn = pack_version_read(&call->records.draft, &entry, range.fd);
        if (tells_torn)
            pack_number(&call->records.draft, is_torn);
        records_post(&call->records);
        records_post_rest(&call->records);
    }
    if (stage)
        channel_await_end(task, call->records.channel, CLOCK_NEVER);
    stage_remove(stage);
    free(range.staged_path);
    file_close(&range.fd);
    return result;
}

static int read_for_first(struct task *task, struct call *call, struct error *error)
{
    return read_range(task, call, false, error);
}

static int read_for_later(struct task *task, struct call *call, struct error *error)
{
    return read_range(task, call, true, error);
}

int files_serve_read(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    struct unpack in = unpack_start(opening->data, opening->length);
    const bool is_first = unpack_number(&in) == DIALECT_FIRST;
    work_note(guest->work);
    return call_run(task, guest, channel, is_first ? read_for_first : read_for_later, error);
}

struct blocks {
    int fd;
    struct file_entry entry;
    uint64_t first;
    size_t wanted;
    size_t count;
    uint64_t hashes[MESSAGE_HASHES_MAX];
};

static void hash_blocks(void *argument)
{
    struct blocks *blocks = argument;
    uint8_t *bytes = mem_resize(NULL, MESSAGE_BLOCK_SIZE, 1);
    for (uint64_t at = blocks->first * MESSAGE_BLOCK_SIZE;
         blocks->count < blocks->wanted && at < blocks->entry.size; at += MESSAGE_BLOCK_SIZE) {
        const size_t length = SMALLER(blocks->entry.size - at, (uint64_t)MESSAGE_BLOCK_SIZE);
        if (file_read_at(blocks->fd, bytes, length, (int64_t)at, NULL) < 0)
            break;
        blocks->hashes[blocks->count++] = XXH3_64bits(bytes, length) | 1;
    }
    free(bytes);
}

static int send_hashes(struct task *task, struct call *call, const char *path,
                       struct blocks *blocks, struct error *error)
{
    struct buf *record = &call->records.draft;
    const int refusal = -look_open(call->root, path, &blocks->fd);
    blocks->entry = look_at_open(blocks->fd);
    task_offload(task, hash_blocks, blocks);
    pack_number(record, (uint64_t)refusal);
    pack_version_read(record, &blocks->entry, blocks->fd);
    pack_number(record, blocks->count);
    for (size_t i = 0; i < blocks->count; i++)
        pack_number(record, blocks->hashes[i]);
    file_close(&blocks->fd);
    return records_put(task, &call->records, error);
}

static int read_hashes(struct task *task, struct call *call, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    char *path = message_unpack_path(&in);
    struct blocks *blocks = MEM_NEW(struct blocks);
    blocks->first = unpack_at_most(&in, INT64_MAX / 2 / MESSAGE_BLOCK_SIZE);
    blocks->wanted = unpack_at_most(&in, MESSAGE_HASHES_MAX);
    if ((result = call_check(&in, error)) == 0)
        result = send_hashes(task, call, path, blocks, error);
    free(blocks);
    free(path);
    return result;
}

int files_serve_hashes(struct task *task, struct guest *guest, struct channel *channel,
                       const struct buf *opening, struct error *error)
{
    (void)opening;
    work_note(guest->work);
    return call_run(task, guest, channel, read_hashes, error);
}
