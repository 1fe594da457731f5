#include "fs/driver/effects.h"

#include "fs/content/merge.h"
#include "fs/driver/content.h"
#include "fs/driver/layers.h"
#include "fs/driver/outbox.h"
#include "fs/driver/relister.h"
#include "fs/driver/versions.h"
#include "fs/driver/writer.h"
#include "fs/store/salvage.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { DELTA_FROM_SIZE = 64 << 10 };

static int64_t now(struct model *model)
{
    (void)model;
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return file_time(time);
}

/* A program's number begins with its pid. */
static bool is_running(struct model *model, uint64_t program)
{
    (void)model;
    const pid_t pid = (pid_t)(program >> 32);
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

static void happened(enum model_event event, const struct dentry *name, const struct dentry *from)
{
    const struct volume_host *host = volume_of(name->parent)->host;
    host->happened(host->context, event, name, from);
}

static bool offer_source(struct change *change, struct node *node)
{
    if (!node || node->type != FILE_REGULAR || layers_base_size(node) < DELTA_FROM_SIZE)
        return false;
    const struct blob *blob = content_blob(node);
    if (!pending_last_save(node) && !(blob && !blob_has_gap(blob)))
        return false;
    outbox_offer_source(change, content_open_base(node), layers_base_size(node), node);
    return true;
}

/* An editor writes the new version under another name, beside the one that it read. */
static void choose_source(struct volume *volume, struct change *change)
{
    const uint64_t size = change->record.operation.size;
    struct node *node = change->node, *other = volume->last_large;
    if (!volume->traits.guest || size < DELTA_FROM_SIZE || offer_source(change, node))
        return;
    if (other && tree_parent(other) == tree_parent(node) && other->size / 2 <= size &&
        size / 2 <= other->size)
        offer_source(change, other);
}

static int write_change(struct model *model, struct change *change, struct change *earlier,
                        bool gone)
{
    const bool is_new = change->record.row == 0;
    const int result = outbox_write(model, change, earlier, gone);
    const struct file_operation *operation = &change->record.operation;
    if (result < 0 || !is_new || earlier)
        return result;
    if (operation->kind == FILE_APPEND || operation->is_ranged)
        content_note_layer(change->node, change);
    else if (operation->kind == FILE_PUT)
        choose_source(volume_of_model(model), change);
    return result;
}

static void store_histories(struct model *model)
{
    outbox_store_histories(volume_of_model(model), false, SIZE_MAX);
}

/* The whole file is worth more to the user than the parts that were written, so it is if it can. */
static struct record most_of(const struct change *change)
{
    struct record record = change->record;
    struct node *node = change->node;
    if (!record.operation.is_ranged || !node || layers_first(node) != change)
        return record;
    const struct change *last = LIST_ITEM(node->file->writes.last, struct change, in_file);
    uint64_t body = 0;
    if (layers_flatten(node, last, &body, &record.body_hash) == 0) {
        record.body = body;
        record.operation.size = last->record.entry.size;
    }
    return record;
}

static int unsent(struct model *model, const struct change *change, const char *path)
{
    struct volume *volume = volume_of_model(model);
    struct error error = {0};
    const struct record record = most_of(change);
    const int result =
        salvage_record(conflicts_owner(volume->sandbox), volume->journal, &record, path, &error);
    if (record.body != change->record.body)
        outbox_remove_body(model, record.body);
    if (result < 0)
        volume_note_problem(volume, &error);
    else if (change->node)
        content_of(change->node)->given_up = volume_tick(volume);
    return result;
}

static int overwritten(struct model *model, const char *path, const struct buf *lost,
                       const struct buf *base)
{
    struct volume *volume = volume_of_model(model);
    const struct bodies *bodies = journal_bodies(volume->journal);
    const struct files_kept_id origin = {XXH3_64bits(path, strlen(path)),
                                         XXH3_64bits(lost->data, lost->length)};
    struct conflict conflict =
        conflicts_describe(conflicts_owner(volume->sandbox), CONFLICT_OVERWRITTEN, path, origin);
    uint64_t body = 0, base_body = 0, hash = 0;
    struct error error = {0};
    int result = outbox_write_body(model, lost, &body, &hash);
    if (result < 0)
        error_format(&error, result, "%s was overwritten by a stale copy, and this disk is full",
                     path);
    outbox_write_body(model, base, &base_body, &hash);
    char *file = bodies_path(bodies, body), *base_file = bodies_path(bodies, base_body);
    if (result == 0)
        result = conflicts_record_with_base(&conflict, file, base_body ? base_file : NULL, &error);
    if (result == 0)
        client_notice(sandbox_client(volume->sandbox), "%s: conflict %s on %s",
                      sandbox_title(volume->sandbox), conflict.id, path);
    else
        volume_note_problem(volume, &error);
    bodies_remove(bodies, body);
    bodies_remove(bodies, base_body);
    free(file);
    free(base_file);
    conflict_free(&conflict);
    return result;
}

static void merged(struct model *model, const char *path)
{
    struct volume *volume = volume_of_model(model);
    volume->merges++;
    free(volume->merged_path);
    volume->merged_path = mem_string(path);
}

static const char *verb_of(enum file_operation_kind kind)
{
    static const char *const verbs[] = {
        [FILE_PUT] = "save",
        [FILE_CREATE] = "create",
        [FILE_MKDIR] = "make",
        [FILE_LINK] = "link",
        [FILE_SYMLINK_TO] = "link",
        [FILE_RENAME] = "rename to",
        [FILE_UNLINK] = "remove",
        [FILE_RMDIR] = "remove",
        [FILE_CHMOD] = "set the mode of",
        [FILE_COMPARE] = "check",
        [FILE_TOUCH] = "set the time of",
        [FILE_APPEND] = "append to",
    };
    return verbs[kind];
}

/* What is left of a damaged body is worth having unless it is all zeros. */
static bool salvage_damaged(struct volume *volume, const struct record *record)
{
    const int fd = bodies_open_one(journal_bodies(volume->journal), record->body);
    uint8_t *block = mem_alloc(BLOCK_SIZE, 1);
    bool has_bytes = false;
    for (ssize_t got = 0; fd >= 0 && !has_bytes && (got = read(fd, block, BLOCK_SIZE)) > 0;)
        has_bytes = block[0] != 0 || memcmp(block, block + 1, (size_t)got - 1) != 0;
    free(block);
    if (fd >= 0)
        close(fd);
    return has_bytes && salvage_body(conflicts_owner(volume->sandbox), volume->journal,
                                     record->body, record->operation.path, NULL) == 0;
}

static void trouble(struct model *model, enum trouble kind, const struct change *change, int code)
{
    struct volume *volume = volume_of_model(model);
    const char *title = sandbox_title(volume->sandbox), *path = change->record.operation.path;
    const char *verb = verb_of(change->record.operation.kind);
    struct error error = {0};
    if (kind == TROUBLE_PARKED) {
        error_format(&volume->outbox->problem, code,
                     "%s: cannot %s %s: %s; fix that in the sandbox and run 'easel sync', or give "
                     "it up with 'easel sync --give-up'",
                     title, verb, path, strerror(code));
        if (!change->refusal)
            client_notice(sandbox_client(volume->sandbox), "%s", volume->outbox->problem.text);
        return;
    }
    if (kind == TROUBLE_DROPPED)
        error_format(&error, code,
                     "%s: could not %s %s: %s; the mount shows what the sandbox has instead", title,
                     verb, path, strerror(code));
    else
        error_format(&error, code,
                     "%s: the save of %s was damaged on this computer, as by a power cut, and was "
                     "not sent; %s",
                     title, path,
                     salvage_damaged(volume, &change->record)
                         ? "what is left of it is under 'easel conflicts'"
                         : "nothing is left of it");
    if (change->node && change->node->type == FILE_REGULAR)
        content_of(change->node)->given_up = volume_tick(volume);
    volume_note_problem(volume, &error);
}

static void release(struct node *node)
{
    if (node->directory) {
        free(node->directory->freshness);
        return;
    }
    writer_end(node);
    content_free(node);
}

const struct model_host effects_host = {
    .now = now,
    .is_running = is_running,
    .stale = volume_stale,
    .happened = happened,
    .list_again = relister_add,
    .work = outbox_note_work,
    .write_change = write_change,
    .remove_change = outbox_remove,
    .store_histories = store_histories,
    .write_body = outbox_write_body,
    .revive_body = outbox_revive_body,
    .read_body = outbox_read_body,
    .remove_body = outbox_remove_body,
    .seal = writer_seal,
    .read = content_read_all,
    .keep = versions_keep,
    .keep_bytes = versions_keep_bytes,
    .load = versions_load,
    .discard = versions_discard,
    .secure = content_secure,
    .outdated = content_outdate,
    .confirmed = content_confirm,
    .delivered = content_note_delivered,
    .revision_ended = writer_end,
    .is_text = merge_is_text,
    .merge = merge_cleanly,
    .reverts = merge_reverts,
    .unsent = unsent,
    .overwritten = overwritten,
    .merged = merged,
    .replaced = versions_note_replaced,
    .trouble = trouble,
    .release = release,
    .large_size = 4 << 20,
};
