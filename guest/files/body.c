#include "guest/files/body.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/files/draft.h"
#include "core/files/hashing.h"
#include "guest/files/look.h"
#include "guest/files/step.h"

#include <fcntl.h>
#include <unistd.h>

struct body {
    const struct file_operation *operation;
    struct draft draft;
    int source; /* of the delta */
    int failure;
};

struct body *body_begin(int root, const struct file_operation *operation)
{
    struct body *body = MEM_NEW(struct body);
    *body = (struct body){.operation = operation, .draft.fd = -1, .source = -1};
    char *parent = path_parent(operation->path);
    body->failure = step_make_parents(root, operation->path);
    if (body->failure == 0)
        body->failure = draft_create(&body->draft, root, parent);
    if (body->failure == 0 && operation->delta.source &&
        look_open(root, operation->delta.source, &body->source) < 0)
        body->failure = -ESTALE;
    free(parent);
    return body;
}

void body_free(struct body *body)
{
    if (!body)
        return;
    draft_close(&body->draft);
    file_close(&body->source);
    free(body);
}

struct stretch {
    int from;
    uint64_t offset;
    uint64_t size;
    int to;
    int result;
    uint64_t copied;
};

static void copy_stretch(void *argument)
{
    struct stretch *stretch = argument;
    stretch->result =
        look_copy(stretch->from, stretch->offset, stretch->size, stretch->to, &stretch->copied);
}

static void add_stretch(struct task *task, struct body *body, struct stretch stretch, int if_short)
{
    if (body->failure < 0)
        return;
    stretch.to = body->draft.fd;
    task_offload(task, copy_stretch, &stretch);
    body->failure =
        stretch.result == 0 && stretch.copied != stretch.size ? if_short : stretch.result;
}

static void add_staged(struct task *task, struct body *body, struct unpack *in)
{
    char *path = message_unpack_absolute_path(in);
    struct stretch stretch = {.from = -1, .size = unpack_number(in)};
    if (unpack_done(in)) {
        const int opened = look_open(AT_FDCWD, path, &stretch.from);
        unlink(path);
        if (body->failure == 0 && opened < 0)
            body->failure = -ESTALE;
        add_stretch(task, body, stretch, -ESTALE);
    }
    file_close(&stretch.from);
    free(path);
}

void body_add(struct task *task, struct body *body, enum message_piece kind, struct unpack *in)
{
    if (kind == PIECE_STAGED) {
        add_staged(task, body, in);
    } else if (kind == PIECE_SOURCE) {
        struct stretch stretch = {.from = body->source,
                                  .offset = unpack_at_most(in, INT64_MAX / 2)};
        stretch.size = unpack_at_most(in, INT64_MAX / 2);
        add_stretch(task, body, stretch, -ESTALE);
    } else {
        if (body->failure == 0)
            body->failure = file_write_all(body->draft.fd, in->at, in->left, NULL);
        in->left = 0;
    }
}

int body_finish(struct task *task, struct body *body, uint64_t hash)
{
    if (body->failure < 0)
        return body->failure;
    if (look_at_open(body->draft.fd).size != body->operation->size)
        return -ESTALE;
    uint64_t actual = hash;
    const int result = body->operation->delta.source
                           ? hashing_file(task, body->draft.fd, body->operation->size, &actual)
                           : 0;
    return result == 0 && actual != hash ? -ESTALE : result;
}

int body_fd(const struct body *body)
{
    return body->draft.fd;
}

int body_name(struct body *body, const char *path)
{
    return draft_name(&body->draft, path);
}
