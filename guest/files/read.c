/* Content: small files whole, and ranges of any file. */
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/strings.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/kept.h"
#include "guest/files/look.h"
#include "guest/files/services.h"
#include "guest/files/stage.h"
#include "guest/files/stretch.h"
#include "guest/work.h"

#include <fcntl.h>
#include <unistd.h>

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
        range->stage_result = stretch_copy((struct stretch){range->fd, range->offset, range->size},
                                           copy, 0, &range->staged_size);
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
    if (range->stage_result < 0) {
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

static int read_range(struct task *task, struct call *call, struct error *error)
{
    struct range range = {.fd = -1};
    char *stage = NULL;
    int result = open_range(task, call, &range, error);
    if (result == 0 && range.refusal == 0 && !(stage = stage_range(task, call, &range)))
        result = send_range(task, call, &range, error);
    if (result == 0) {
        const struct file_entry entry = look_at_open(range.fd);
        pack_number(&call->records.draft, READ_END);
        pack_number(&call->records.draft, (uint64_t)range.refusal);
        message_pack_entry(&call->records.draft, &entry);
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

int files_serve_read(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    work_note(guest->work);
    return call_run(task, guest, channel, read_range, error);
}
