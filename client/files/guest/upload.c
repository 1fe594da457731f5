#include "client/files/guest/upload.h"

#include "client/sandbox/endpoints.h"
#include "core/base/file.h"
#include "core/files/hashing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The guest shows that it is at work only between pieces. */
enum { SOURCE_PIECE = 256 << 20 };

static int put_record(struct task *task, struct upload *upload, struct error *error)
{
    if (task_is_cancelled(task))
        return error_set(error, ECANCELED, "interrupted");
    upload->records++;
    return records_put(task, &upload->exchange->records, error);
}

static void report_part(void *context, uint64_t bytes_so_far)
{
    const struct upload *upload = context;
    if (upload->progress.moved)
        upload->progress.moved(upload->progress.context, upload->moved + bytes_so_far);
}

static bool obtain_stage(struct task *task, struct upload *upload)
{
    const struct exchange *exchange = upload->exchange;
    if (upload->stage_folder)
        return true;
    struct unpack in;
    if (exchange_open(task, exchange->files, exchange->access, SERVICE_FILES_STAGE, WIRE_NORMAL,
                      &upload->stage, NULL) < 0 ||
        exchange_next(task, &upload->stage, &in, NULL) < 0)
        return false;
    upload->stage_folder = message_unpack_absolute_path(&in);
    return unpack_done(&in);
}

/* Whatever keeps the endpoints from taking it, the link still can. */
static bool stage_part(struct task *task, struct upload *upload, struct body_source part)
{
    struct exchange *exchange = upload->exchange;
    records_post_rest(&exchange->records);
    upload->avoids_endpoints = !obtain_stage(task, upload);
    if (upload->avoids_endpoints)
        return false;
    char *path = mem_format("%s/%" PRIu64, upload->stage_folder, upload->records);
    part.progress = (struct body_progress){report_part, upload};
    upload->avoids_endpoints = endpoints_write(task, exchange->files->sandbox, exchange->access,
                                               path, &part, 0644, NULL) < 0;
    if (!upload->avoids_endpoints) {
        pack_number(&exchange->records.draft, PIECE_STAGED);
        pack_text(&exchange->records.draft, path);
        pack_number(&exchange->records.draft, part.size);
    }
    free(path);
    return !upload->avoids_endpoints;
}

static int draft_bytes(struct upload *upload, const struct body_source *part)
{
    struct buf *record = &upload->exchange->records.draft;
    pack_number(record, PIECE_BYTES);
    const int result = file_read_at(part->fd, buf_reserve(record, part->size), part->size,
                                    (int64_t)part->offset, &upload->local_failure);
    buf_commit(record, part->size);
    return result;
}

static int send_bytes(struct task *task, struct upload *upload, int fd, struct file_piece piece,
                      bool plainly, struct error *error)
{
    int result = 0;
    while (result == 0 && piece.size > 0) {
        if (channel_has_ended(upload->exchange->records.channel))
            return -EPIPE;
        struct body_source part = {.fd = fd, .offset = piece.offset};
        part.size = SMALLER(piece.size, (uint64_t)BODY_LIMIT);
        const bool may_stage = part.size >= FILES_SMALL_MAX && !plainly &&
                               !upload->avoids_endpoints &&
                               exchange_has_endpoints(upload->exchange);
        if (!may_stage || !stage_part(task, upload, part)) {
            part.size = SMALLER(piece.size, (uint64_t)MESSAGE_PIECE_SIZE);
            result = draft_bytes(upload, &part);
        }
        if (result == 0)
            result = put_record(task, upload, error);
        piece.offset += part.size;
        piece.size -= part.size;
        upload->moved += part.size;
        report_part(upload, 0);
    }
    return result;
}

/* How much from the piece's start lies before `whence`, which is SEEK_DATA or SEEK_HOLE. */
static uint64_t distance_to(int fd, struct file_piece piece, int whence)
{
    off_t found = lseek(fd, (off_t)piece.offset, whence);
    if (found < 0 && errno == ENXIO && whence == SEEK_DATA)
        found = lseek(fd, 0, SEEK_END);
    if (found < (off_t)piece.offset)
        return 0;
    return SMALLER((uint64_t)found - piece.offset, piece.size);
}

static int send_hole(struct task *task, struct upload *upload, uint64_t size, struct error *error)
{
    pack_number(&upload->exchange->records.draft, PIECE_HOLE);
    pack_number(&upload->exchange->records.draft, size);
    upload->moved += size;
    return put_record(task, upload, error);
}

static int send_stretch(struct task *task, struct upload *upload, int fd, struct file_piece piece,
                        bool plainly, struct error *error)
{
    if (upload->is_for_older || piece.size <= MESSAGE_PIECE_SIZE)
        return send_bytes(task, upload, fd, piece, plainly, error);
    int result = 0;
    while (result == 0 && piece.size > 0) {
        struct file_piece part = {.offset = piece.offset,
                                  .size = distance_to(fd, piece, SEEK_DATA)};
        if (part.size > 0) {
            result = send_hole(task, upload, part.size, error);
        } else {
            const uint64_t data = distance_to(fd, piece, SEEK_HOLE);
            part.size = data > 0 ? data : piece.size;
            result = send_bytes(task, upload, fd, part, plainly, error);
        }
        piece.offset += part.size;
        piece.size -= part.size;
    }
    return result;
}

static int send_source(struct task *task, struct upload *upload, struct file_piece piece,
                       struct error *error)
{
    struct buf *record = &upload->exchange->records.draft;
    int result = 0;
    for (uint64_t done = 0; result == 0 && done < piece.size; done += SOURCE_PIECE) {
        pack_number(record, PIECE_SOURCE);
        pack_number(record, piece.offset + done);
        pack_number(record, SMALLER(piece.size - done, (uint64_t)SOURCE_PIECE));
        result = put_record(task, upload, error);
    }
    return result;
}

static int send_delta(struct task *task, struct upload *upload, int fd,
                      const struct file_delta *delta, bool plainly, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < delta->count; i++) {
        const struct file_piece piece = delta->pieces[i];
        result = piece.from_source ? send_source(task, upload, piece, error)
                 : piece.is_hole   ? send_hole(task, upload, piece.size, error)
                                   : send_stretch(task, upload, fd, piece, plainly, error);
    }
    return result;
}

static int send_body(struct task *task, struct upload *upload,
                     const struct file_operation *operation, bool plainly, struct error *error)
{
    int fd = operation->size > 0 ? open(operation->body, O_RDONLY | O_CLOEXEC) : -1;
    if (operation->size > 0 && fd < 0)
        return error_errno(&upload->local_failure, "cannot read %s", operation->body);
    const struct file_piece whole = {.size = operation->size};
    uint64_t hash = 0;
    int result = operation->delta.source
                     ? send_delta(task, upload, fd, &operation->delta, plainly, error)
                     : send_stretch(task, upload, fd, whole, plainly, error);
    if (result == 0 && operation->delta.source && !operation->is_ranged) {
        records_post_rest(&upload->exchange->records);
        result = hashing_file(task, fd, operation->size, &hash);
        if (result == -ECANCELED)
            error_format(error, result, "interrupted");
        else if (result < 0)
            error_format(&upload->local_failure, result, "cannot read %s", operation->body);
    }
    file_close(&fd);
    if (result < 0)
        return result;
    pack_number(&upload->exchange->records.draft, PIECE_END);
    pack_number(&upload->exchange->records.draft, hash);
    return put_record(task, upload, error);
}

int upload_operation(struct task *task, struct upload *upload,
                     const struct file_operation *operation, bool plainly, struct error *error)
{
    struct file_operation sent = *operation;
    if ((plainly && !sent.is_ranged) || sent.kind != FILE_PUT)
        sent.delta = (struct file_delta){0};
    message_pack_operation(&upload->exchange->records.draft, &sent);
    if (!upload->is_for_older)
        message_pack_operation_extras(&upload->exchange->records.draft, &sent);
    const int result = put_record(task, upload, error);
    if (result < 0 || !file_operation_has_body(&sent))
        return result;
    return send_body(task, upload, &sent, plainly, error);
}

void upload_end(struct upload *upload)
{
    exchange_close(&upload->stage);
    free(upload->stage_folder);
}
