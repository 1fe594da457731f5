#include "guest/history/ledger.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/files/messages.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

enum { FORMAT = 1, SLACK = 256 * 1024, FILE_SIZE_MAX = INT32_MAX };

enum note { NOTE_FORMAT, NOTE_KNOWN, NOTE_STEP, NOTE_EDIT, NOTE_DROP, NOTE_INTENT };

void intent_add(struct intent *intent, const struct target *target)
{
    intent->targets =
        mem_grow(intent->targets, &intent->capacity, intent->count + 1, sizeof *target);
    intent->targets[intent->count++] =
        (struct target){mem_string(target->path), target->expected, target->wanted};
}

void intent_free(struct intent *intent)
{
    for (size_t i = 0; i < intent->count; i++)
        free(intent->targets[i].path);
    free(intent->targets);
    *intent = (struct intent){0};
}

static void replace_intent(struct ledger *ledger, struct intent intent)
{
    for (size_t i = 0; i < intent.count; i++) {
        blobs_hold(ledger->blobs, &intent.targets[i].expected, BLOB_IN_STEP);
        blobs_hold(ledger->blobs, &intent.targets[i].wanted, BLOB_IN_STEP);
    }
    for (size_t i = 0; i < ledger->intent.count; i++) {
        blobs_release(ledger->blobs, &ledger->intent.targets[i].expected, BLOB_IN_STEP);
        blobs_release(ledger->blobs, &ledger->intent.targets[i].wanted, BLOB_IN_STEP);
    }
    intent_free(&ledger->intent);
    ledger->intent = intent;
}

/* ---- Writing */

static void note_format(struct ledger *ledger)
{
    pack_number(&ledger->batch, NOTE_FORMAT);
    pack_number(&ledger->batch, FORMAT);
    pack_number(&ledger->batch, ledger->steps.last_id);
}

void ledger_note_known(struct ledger *ledger, const char *path, const struct capture *capture,
                       uint64_t stamp)
{
    pack_number(&ledger->batch, NOTE_KNOWN);
    pack_text(&ledger->batch, path);
    capture_pack(&ledger->batch, capture);
    pack_number(&ledger->batch, stamp);
}

void ledger_note_step(struct ledger *ledger, const struct recorded *step)
{
    pack_number(&ledger->batch, NOTE_STEP);
    timeline_pack_step(&ledger->batch, &step->about);
    pack_number(&ledger->batch, step->undoes_all);
}

void ledger_note_edit(struct ledger *ledger, const struct recorded *step, const struct edit *edit)
{
    struct buf *out = &ledger->batch;
    pack_number(out, NOTE_EDIT);
    pack_number(out, step->about.id);
    pack_text(out, edit->path);
    capture_pack(out, &edit->before);
    capture_pack(out, &edit->after);
    pack_number(out, edit->began);
    pack_number(out, edit->ended);
    pack_signed(out, edit->time);
}

void ledger_drop_step(struct ledger *ledger, struct recorded *step)
{
    pack_number(&ledger->batch, NOTE_DROP);
    pack_number(&ledger->batch, step->about.id);
    steps_drop(&ledger->steps, step);
}

static void note_intent(struct ledger *ledger)
{
    const struct intent *intent = &ledger->intent;
    struct buf *out = &ledger->batch;
    pack_number(out, NOTE_INTENT);
    pack_number(out, intent->step);
    pack_number(out, intent->is_whole);
    pack_number(out, intent->count);
    for (size_t i = 0; i < intent->count; i++) {
        pack_text(out, intent->targets[i].path);
        capture_pack(out, &intent->targets[i].expected);
        capture_pack(out, &intent->targets[i].wanted);
    }
}

void ledger_intend(struct ledger *ledger, struct intent intent)
{
    replace_intent(ledger, intent);
    note_intent(ledger);
}

/* Advances `*size`, which is where it is written. */
static int write_batch(struct buf *batch, int fd, uint64_t *size)
{
    struct buf head = {0};
    pack_number(&head, XXH3_64bits(batch->data, batch->length));
    pack_number(&head, batch->length);
    int result = file_write_at(fd, head.data, head.length, (int64_t)*size, NULL);
    if (result == 0)
        result =
            file_write_at(fd, batch->data, batch->length, (int64_t)(*size + head.length), NULL);
    if (result == 0) {
        *size += head.length + batch->length;
        buf_free(batch);
    }
    buf_free(&head);
    return result;
}

int ledger_flush(struct ledger *ledger)
{
    const int result =
        ledger->batch.length > 0 ? write_batch(&ledger->batch, ledger->fd, &ledger->size) : 0;
    if (result == 0)
        blobs_sweep(ledger->blobs);
    return result;
}

bool ledger_is_bloated(const struct ledger *ledger)
{
    return ledger->size > 2 * ledger->compact_size + SLACK;
}

static void note_everything(struct ledger *ledger)
{
    note_format(ledger);
    const struct known *root = baseline_find(&ledger->baseline, "");
    for (const struct known *known = root; known; known = baseline_next(known, root))
        ledger_note_known(ledger, known->path, &known->capture, known->stamp);
    LIST_EACH (step, &ledger->steps.all, struct recorded, link) {
        ledger_note_step(ledger, step);
        LIST_EACH (edit, &step->edits, struct edit, link)
            ledger_note_edit(ledger, step, edit);
    }
    note_intent(ledger);
}

int ledger_rewrite(struct ledger *ledger)
{
    struct buf noted = ledger->batch;
    ledger->batch = (struct buf){0};
    note_everything(ledger);
    char *draft = mem_format("%s.new", ledger->path);
    int fd = -1;
    uint64_t size = 0;
    int result = file_open_private(draft, O_TRUNC, &fd, NULL);
    if (result == 0)
        result = write_batch(&ledger->batch, fd, &size);
    if (result == 0 && rename(draft, ledger->path) < 0)
        result = -errno;
    if (result == 0) {
        file_close(&ledger->fd);
        ledger->fd = fd;
        ledger->size = ledger->compact_size = size;
        buf_free(&noted);
        blobs_sweep(ledger->blobs);
    } else {
        file_close(&fd);
        unlink(draft);
        buf_free(&ledger->batch);
        ledger->batch = noted;
    }
    free(draft);
    return result;
}

void ledger_erase(struct ledger *ledger)
{
    LIST_EACH (step, &ledger->steps.all, struct recorded, link)
        steps_drop(&ledger->steps, step);
    baseline_clear(&ledger->baseline);
    replace_intent(ledger, (struct intent){0});
    buf_free(&ledger->batch);
    if (ftruncate(ledger->fd, 0) == 0)
        ledger->size = ledger->compact_size = 0;
    blobs_sweep(ledger->blobs);
    note_format(ledger);
}

/* ---- Reading */

static void read_known(struct ledger *ledger, struct unpack *in)
{
    char *path = message_unpack_path(in);
    const struct capture capture = capture_unpack(in);
    const uint64_t stamp = unpack_number(in);
    if (!in->failed)
        baseline_set(&ledger->baseline, path, &capture, stamp);
    free(path);
}

static void read_step(struct ledger *ledger, struct unpack *in)
{
    struct timeline_step about = timeline_unpack_step(in);
    const bool undoes_all = unpack_at_most(in, 1);
    struct recorded *step = steps_find(&ledger->steps, about.id);
    if (step || in->failed)
        strings_free(&about.terminals);
    if (in->failed)
        return;
    step = step ? step : steps_add(&ledger->steps, about);
    step->about.is_undone = about.is_undone;
    step->undoes_all = undoes_all;
}

static void read_edit(struct ledger *ledger, struct unpack *in)
{
    struct recorded *step = steps_find(&ledger->steps, unpack_number(in));
    struct edit edit = {.path = message_unpack_path(in)};
    edit.before = capture_unpack(in);
    edit.after = capture_unpack(in);
    edit.began = unpack_number(in);
    edit.ended = unpack_number(in);
    edit.time = unpack_signed(in);
    if (step && !in->failed)
        steps_add_edit(&ledger->steps, step, &edit);
    free(edit.path);
}

static void read_drop(struct ledger *ledger, struct unpack *in)
{
    struct recorded *step = steps_find(&ledger->steps, unpack_number(in));
    if (step)
        steps_drop(&ledger->steps, step);
}

static void read_intent(struct ledger *ledger, struct unpack *in)
{
    struct intent intent = {.step = unpack_number(in)};
    intent.is_whole = unpack_at_most(in, 1);
    for (uint64_t left = unpack_number(in); left > 0 && !in->failed; left--) {
        struct target target = {.path = message_unpack_path(in)};
        target.expected = capture_unpack(in);
        target.wanted = capture_unpack(in);
        intent_add(&intent, &target);
        free(target.path);
    }
    if (in->failed)
        intent_free(&intent);
    replace_intent(ledger, intent);
}

static void read_format(struct ledger *ledger, struct unpack *in)
{
    unpack_at_most(in, FORMAT);
    ledger->steps.last_id = unpack_number(in);
}

static bool read_batch(struct ledger *ledger, struct unpack in)
{
    static void (*const readers[])(struct ledger * ledger, struct unpack * in) = {
        [NOTE_FORMAT] = read_format, [NOTE_KNOWN] = read_known, [NOTE_STEP] = read_step,
        [NOTE_EDIT] = read_edit,     [NOTE_DROP] = read_drop,   [NOTE_INTENT] = read_intent,
    };
    while (in.left > 0 && !in.failed) {
        const uint64_t note = unpack_at_most(&in, COUNT_OF(readers) - 1);
        readers[note](ledger, &in);
    }
    return !in.failed;
}

/* A batch whose hash is right and that cannot be read is a newer program's. */
static int read_batches(struct ledger *ledger, const struct buf *file, struct error *error)
{
    struct unpack in = unpack_start(file->data, file->length);
    while (in.left > 0) {
        const uint64_t hash = unpack_number(&in);
        size_t length = 0;
        const uint8_t *batch = unpack_bytes(&in, &length);
        if (in.failed || XXH3_64bits(batch, length) != hash)
            break;
        if (!read_batch(ledger, unpack_start(batch, length)))
            return error_set(error, EPROTONOSUPPORT, "a newer easel wrote %s; update this one",
                             ledger->path);
        ledger->size = file->length - in.left;
        ledger->compact_size = ledger->compact_size ? ledger->compact_size : ledger->size;
    }
    return ftruncate(ledger->fd, (off_t)ledger->size) < 0
               ? error_errno(error, "cannot write %s", ledger->path)
               : 0;
}

static void settle_after_reading(struct ledger *ledger)
{
    blobs_reconcile(ledger->blobs);
    LIST_EACH (step, &ledger->steps.all, struct recorded, link)
        steps_close(step);
    struct known *root = baseline_find(&ledger->baseline, "");
    for (struct known *known = root; known; known = baseline_next(known, root))
        known->stamp = blobs_have(ledger->blobs, &known->capture) ? known->stamp : 0;
    if (ledger->size == 0)
        note_format(ledger);
}

int ledger_open(struct ledger *ledger, const char *folder, struct error *error)
{
    char *contents = path_join(folder, "contents");
    int result = file_make_directories(contents, error);
    const int fd = result < 0 ? -1 : open(contents, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (result == 0 && fd < 0)
        result = error_errno(error, "cannot open %s", contents);
    free(contents);
    if (result < 0)
        return result;
    *ledger =
        (struct ledger){.blobs = blobs_open(fd), .path = path_join(folder, LEDGER_NAME), .fd = -1};
    baseline_start(&ledger->baseline, ledger->blobs);
    steps_start(&ledger->steps, ledger->blobs);
    struct buf file = {0};
    result = file_open_private(ledger->path, 0, &ledger->fd, error);
    if (result == 0)
        result = file_read_fd(ledger->fd, FILE_SIZE_MAX, &file, error);
    if (result == 0)
        result = read_batches(ledger, &file, error);
    buf_free(&file);
    if (result == 0)
        settle_after_reading(ledger);
    else
        ledger_close(ledger);
    return result;
}

void ledger_close(struct ledger *ledger)
{
    intent_free(&ledger->intent);
    steps_free(&ledger->steps);
    baseline_free(&ledger->baseline);
    blobs_close(ledger->blobs);
    buf_free(&ledger->batch);
    file_close(&ledger->fd);
    free(ledger->path);
}
