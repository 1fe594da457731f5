#include "fs/driver/outbox.h"

#include "core/base/file.h"
#include "fs/content/blocks.h"
#include "fs/model/audit.h"
#include "fs/model/history.h"
#include "fs/store/journal.h"
#include "fs/store/saves.h"

#include <unistd.h>
#include <xxhash.h>

enum { SOURCE_LIMIT = 64, LOCK_MS = 10000 };

static const struct bodies *bodies_of(const struct model *model)
{
    return journal_bodies(volume_of_model(model)->journal);
}

struct upload_aid *outbox_aid(struct change *change)
{
    if (!change->aid) {
        change->aid = MEM_NEW(struct upload_aid);
        change->aid->source = -1;
    }
    return change->aid;
}

void outbox_free_aid(struct volume *volume, struct change *change)
{
    struct upload_aid *aid = change->aid;
    if (!aid)
        return;
    volume->outbox->sources -= aid->source >= 0;
    file_close(&aid->source);
    free(aid->source_path);
    free(aid->hashes);
    patch_free(&aid->patch);
    free(aid);
    change->aid = NULL;
}

void outbox_offer_source(struct change *change, int fd, uint64_t size, const struct node *source)
{
    struct outbox *outbox = volume_of(source)->outbox;
    if (fd < 0 || outbox->sources >= SOURCE_LIMIT || !source->names) {
        file_close(&fd);
        return;
    }
    *outbox_aid(change) =
        (struct upload_aid){.source = fd, .source_size = size, .source_path = tree_path(source)};
    outbox->sources++;
}

static int write_records(struct journal *journal, struct change *change, struct change *earlier,
                         bool gone, struct error *error)
{
    const int64_t row = change->record.row;
    journal_begin(journal);
    int result = journal_write(journal, &change->record, error);
    if (result == 0 && earlier)
        result = gone ? journal_remove(journal, &earlier->record, error)
                      : journal_write(journal, &earlier->record, error);
    result = journal_end(journal, result, error);
    if (result < 0)
        change->record.row = row;
    return result;
}

int outbox_write(struct model *model, struct change *change, struct change *earlier, bool gone)
{
    struct volume *volume = volume_of_model(model);
    struct journal *journal = volume->journal;
    if (!model->pending->changes.first && volume->traits.size_max)
        journal_set_machine(journal, volume->traits.machine, NULL);
    struct error error = {0};
    int result = 0;
    do
        result = write_records(journal, change, earlier, gone, &error);
    while (result == -ENOSPC && saves_make_space(volume->host->saves));
    if (result < 0) {
        volume_note_problem(volume, &error);
        return result;
    }
    if (record_has_data(&change->record))
        bodies_label(journal_bodies(journal), change->record.body, change->record.operation.path,
                     false);
    if (earlier && gone) {
        earlier->record.row = 0;
        outbox_free_aid(volume, change);
        change->aid = earlier->aid;
        earlier->aid = NULL;
    }
    return 0;
}

void outbox_remove(struct model *model, struct change *change)
{
    struct volume *volume = volume_of_model(model);
    if (change->record.row)
        journal_remove(volume->journal, &change->record, NULL);
    outbox_free_aid(volume, change);
    volume_advance(volume);
}

void outbox_note_work(struct model *model, const struct change *withdrawn)
{
    struct volume *volume = volume_of_model(model);
    struct outbox *outbox = volume->outbox;
    if (model->pending->changes.first) {
        condition_signal(&outbox->work);
        condition_signal(&outbox->unsynced);
    }
    if (model->pending->any_urgent)
        condition_signal(&outbox->urgent_work);
    if (model->pending->collecting.first)
        condition_signal(&outbox->collectable);
    if (audit_any_queued(model))
        condition_signal(&volume->auditing);
    condition_signal(&volume->unstored);
    for (size_t i = 0; withdrawn && withdrawn->state == CHANGE_SENDING && i < LANE_COUNT; i++)
        if (outbox->calls[i])
            task_cancel(outbox->calls[i]);
}

int outbox_hash_body(int fd, uint64_t size, uint64_t *hash)
{
    uint64_t *hashes = NULL;
    const int result = blocks_hash_file(fd, size, &hashes);
    *hash = blocks_digest(hashes, size);
    free(hashes);
    return result;
}

int outbox_check_body(const struct volume *volume, const struct record *record, uint64_t **hashes)
{
    const uint64_t size = record->operation.size;
    int fd = bodies_open_one(journal_bodies(volume->journal), record->body);
    int result = fd < 0 ? fd : blocks_hash_file(fd, size, hashes);
    if (result == 0 && record->body_hash && record->body_hash != blocks_digest(*hashes, size))
        result = -EBADMSG;
    if (fd >= 0)
        file_close(&fd);
    return result == -ENOENT || result == -ENODATA || result == -EIO ? -EBADMSG : result;
}

int outbox_finish_body(struct model *model, int fd, int result, uint64_t size, uint64_t *body,
                       uint64_t *hash)
{
    if (result == 0)
        result = outbox_hash_body(fd, size, hash);
    file_close(&fd);
    if (result < 0) {
        outbox_remove_body(model, *body);
        *body = 0;
    }
    return result;
}

int outbox_write_body(struct model *model, const struct buf *bytes, uint64_t *body, uint64_t *hash)
{
    int fd = -1, result = bodies_create(bodies_of(model), body, &fd);
    if (result == 0)
        result = file_write_all(fd, bytes->data, bytes->length, NULL);
    return outbox_finish_body(model, fd, result, bytes->length, body, hash);
}

static bool has_digest(struct model *model, uint64_t body, uint64_t hash,
                       const struct file_expectation *saved)
{
    if (saved->kind != EXPECT_CONTENT)
        return hash == saved->hash;
    struct buf bytes = {0};
    const bool has = outbox_read_body(model, body, &bytes) &&
                     XXH3_64bits(bytes.data, bytes.length) == saved->hash;
    buf_free(&bytes);
    return has;
}

int outbox_revive_body(struct model *model, const struct file_expectation *saved, uint64_t *body,
                       uint64_t *hash)
{
    int from = saves_open(volume_of_model(model)->host->saves, saved->size, saved->hash), to = -1;
    if (from < 0)
        return from;
    int result = bodies_create(bodies_of(model), body, &to);
    if (result == 0)
        result = blocks_copy(from, to, saved->size);
    file_close(&from);
    result = outbox_finish_body(model, to, result, saved->size, body, hash);
    if (result == 0 && !has_digest(model, *body, *hash, saved))
        result = outbox_finish_body(model, -1, -EBADMSG, 0, body, hash);
    return result;
}

bool outbox_read_body(struct model *model, uint64_t body, struct buf *bytes)
{
    const int fd = bodies_open_one(bodies_of(model), body);
    const bool is_read = fd >= 0 && file_read_fd(fd, FILE_DIGEST_SIZE_MAX, bytes, NULL) == 0;
    if (fd >= 0)
        close(fd);
    return is_read;
}

void outbox_remove_body(struct model *model, uint64_t body)
{
    bodies_remove(bodies_of(model), body);
}

void outbox_store_histories(struct volume *volume, bool all, size_t count)
{
    struct buf path = {0}, packed = {0};
    journal_begin(volume->journal);
    for (; count > 0 &&
           history_take_unstored(&volume->model, all ? STORE_SOON : STORE_NOW, &path, &packed);
         count--) {
        journal_write_history(volume->journal, buf_text(&path), &packed);
        buf_truncate(&path, 0);
        buf_truncate(&packed, 0);
    }
    journal_end(volume->journal, 0, NULL);
    buf_free(&path);
    buf_free(&packed);
}

void outbox_hurry(struct volume *volume)
{
    if (!volume->outbox)
        return;
    volume->outbox->hurried = true;
    volume->outbox->hurries++;
    condition_signal(&volume->outbox->work);
    outbox_note_work(&volume->model, NULL);
}

void outbox_retry(struct volume *volume, bool may_wake)
{
    plan_retry(&volume->model, may_wake);
    outbox_hurry(volume);
}

const char *outbox_problem(const struct volume *volume)
{
    return volume->outbox && volume->model.pending->parked ? volume->outbox->problem.text : NULL;
}

bool outbox_holds_lock(const struct volume *volume)
{
    const struct lock_run *locks = &volume->outbox->locks;
    return locks->last && clock_ms() - locks->last_ms < LOCK_MS;
}
