#include "guest/files/body.h"

#include "core/base/file.h"
#include "core/files/draft.h"
#include "core/files/hashing.h"
#include "guest/files/byte_range.h"
#include "guest/files/call.h"
#include "guest/files/expiry.h"
#include "guest/files/kept.h"
#include "guest/files/match.h"
#include "guest/files/step.h"

#include <fcntl.h>
#include <unistd.h>

struct body {
    const struct guest *guest;
    const struct file_operation *operation;
    int folder;
    struct draft draft;
    uint64_t size;           /* so far */
    int source;              /* of the delta */
    struct file_entry found; /* the source of a ranged put, when it was opened */
    int failure;
};

static int open_store(const struct guest *guest)
{
    const int fd = open(call_store(guest), O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static bool has_times(const struct file_entry *entry, uint64_t size, int64_t mtime)
{
    const struct file_expectation times = {.kind = EXPECT_TIMES, .size = size, .mtime = mtime};
    return entry->type == FILE_REGULAR && match_file(NULL, &times, -1, entry);
}

/* Its own outcome serves as well, since it takes only those parts that it does not change. */
static void open_ranged_source(struct body *body, const struct step *step)
{
    const struct file_operation *put = step->operation;
    const bool was_begun = step->intent.kind == RECEIPT_PATCHING &&
                           kept_open(step->guest, step->name, &body->source) == 0;
    if (!was_begun)
        look_open(step->root, put->path, &body->source);
    body->found = look_at_open(body->source);
    if (!was_begun && !has_times(&body->found, put->source_size, put->source_mtime) &&
        !has_times(&body->found, put->size, put->mtime))
        file_close(&body->source);
}

struct body *body_begin(const struct step *step)
{
    const struct guest *guest = step->guest;
    const struct file_operation *operation = step->operation;
    const int root = step->root;
    struct body *body = MEM_NEW(struct body);
    const int folder = operation->kind == FILE_APPEND ? open_store(guest)
                                                      : step_make_folder(root, operation->path);
    *body = (struct body){.guest = guest,
                          .operation = operation,
                          .folder = LARGER(folder, -1),
                          .draft.fd = -1,
                          .source = -1};
    body->failure = folder < 0 ? folder : draft_create(&body->draft, folder, "");
    if (operation->is_ranged)
        open_ranged_source(body, step);
    else if (body->failure == 0 && operation->delta.source &&
             look_open(root, operation->delta.source, &body->source) < 0)
        body->failure = -ESTALE;
    return body;
}

void body_free(struct body *body)
{
    if (!body)
        return;
    draft_close(&body->draft);
    file_close(&body->folder);
    file_close(&body->source);
    free(body);
}

struct copying {
    struct byte_range from;
    struct body *body;
};

static void copy_byte_range(void *argument)
{
    const struct copying *copying = argument;
    struct body *body = copying->body;
    uint64_t copied = 0;
    const int result = byte_range_copy(copying->from, body->draft.fd, body->size, &copied);
    body->failure = result == 0 && copied != copying->from.size ? -ESTALE : result;
    body->size += copied;
}

static void add_byte_range(struct task *task, struct body *body, struct byte_range from)
{
    if (body->failure < 0)
        return;
    expiry_make_space(task, body->guest, from.size, NULL);
    task_offload(task, copy_byte_range, &(struct copying){from, body});
}

static void add_source(struct task *task, struct body *body, struct unpack *in)
{
    struct byte_range byte_range = {.fd = body->source,
                                    .offset = unpack_at_most(in, INT64_MAX / 2)};
    byte_range.size = unpack_at_most(in, INT64_MAX / 2);
    if (body->failure < 0)
        return;
    if (body->source >= 0 || !body->operation->is_ranged)
        add_byte_range(task, body, byte_range);
    /* It may also have been written to under the copying. */
    const struct file_entry now = look_at_open(body->source);
    if (body->operation->is_ranged && !has_times(&now, body->found.size, body->found.mtime))
        body->failure = -FILE_SOURCE_GONE;
}

static void add_staged(struct task *task, struct body *body, struct unpack *in)
{
    char *path = message_unpack_absolute_path(in);
    struct byte_range byte_range = {.fd = -1, .size = unpack_at_most(in, INT64_MAX / 2)};
    if (unpack_done(in)) {
        const int opened = look_open(AT_FDCWD, path, &byte_range.fd);
        unlink(path);
        if (body->failure == 0 && opened < 0)
            body->failure = -ESTALE;
        add_byte_range(task, body, byte_range);
    }
    file_close(&byte_range.fd);
    free(path);
}

static void add_hole(struct body *body, struct unpack *in)
{
    const uint64_t size = unpack_at_most(in, INT64_MAX - body->size);
    if (body->failure < 0)
        return;
    body->size += size;
    if (ftruncate(body->draft.fd, (off_t)body->size) < 0)
        body->failure = -errno;
}

static void add_bytes(struct task *task, struct body *body, struct unpack *in)
{
    if (body->failure == 0) {
        expiry_make_space(task, body->guest, in->left, NULL);
        body->failure = file_write_at(body->draft.fd, in->at, in->left, (int64_t)body->size, NULL);
    }
    body->size += body->failure == 0 ? in->left : 0;
    in->left = 0;
}

void body_add(struct task *task, struct body *body, enum message_piece kind, struct unpack *in)
{
    if (kind == PIECE_STAGED) {
        add_staged(task, body, in);
    } else if (kind == PIECE_SOURCE) {
        add_source(task, body, in);
    } else if (kind == PIECE_HOLE) {
        add_hole(body, in);
    } else {
        add_bytes(task, body, in);
    }
    /* The rest may be long in coming, and the space is needed. */
    if (body->failure < 0)
        draft_close(&body->draft);
}

int body_finish(struct task *task, struct body *body, uint64_t hash)
{
    if (body->failure < 0)
        return body->failure;
    if (body->size != body->operation->size)
        return -ESTALE;
    uint64_t actual = hash;
    const bool is_guess = body->operation->delta.source && !body->operation->is_ranged;
    const int result = is_guess ? hashing_file(task, body->draft.fd, body->size, &actual) : 0;
    return result == 0 && actual != hash ? -ESTALE : result;
}

int body_fd(const struct body *body)
{
    return body->draft.fd;
}

uint64_t body_source_stamp(const struct body *body)
{
    return body->found.stamp;
}

int body_name(struct body *body, struct place place)
{
    return draft_name(&body->draft, place.folder, place.name);
}
