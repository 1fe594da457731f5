#include "fs/model/displaced.h"

#include "fs/model/reading.h"
#include "fs/model/save.h"

#include <string.h>

const char *displaced_path(const struct change *change)
{
    const struct file_operation *operation = &change->record.operation;
    return operation->kind == FILE_COMPARE ? operation->other : operation->path;
}

/*
 * An editor's backup was dealt with under its old name, so removing it is no second conflict. Nor
 * is relinking the other names of a file that was saved.
 */
static bool is_excused(struct pending *pending, enum file_operation_kind kind, uint64_t hash)
{
    for (size_t i = 0; i < COUNT_OF(pending->excuses); i++) {
        struct excuse *excuse = &pending->excuses[i];
        if (excuse->hash != hash)
            continue;
        if (excuse->kind == FILE_PUT && kind == FILE_LINK)
            return true;
        if (excuse->kind == FILE_COMPARE && (kind == FILE_UNLINK || kind == FILE_RENAME)) {
            excuse->hash = 0;
            return true;
        }
    }
    return false;
}

static enum displaced_verdict merge_into(struct node *node, const struct change *change,
                                         const struct buf *theirs)
{
    struct model *model = model_of(node);
    struct buf base = {0}, ours = {0}, merged = {0};
    enum displaced_verdict verdict = DISPLACED_CONFLICT;
    if (node->size > 0 && !model->host->read(node, &ours)) {
        verdict = DISPLACED_NOT_READY;
    } else if (model->host->read_body(model, change->record.base, &base) &&
               model->host->merge(&base, &ours, theirs, &merged)) {
        reading_look(node->names);
        if (merged.length == ours.length &&
            memcmp(buf_text(&merged), buf_text(&ours), ours.length) == 0) {
            /* What an append or a rename will meet in the sandbox may not be what is shown. */
            const bool is_certain = !node->claims || pending_last_save(node);
            verdict = is_certain ? DISPLACED_SETTLED : DISPLACED_NOT_READY;
        } else if (save_merged(node, &merged, &(struct author){.session = change->session}) == 0) {
            /* Whoever waits for the save waits for this too. */
            struct change *save = pending_last_save(node);
            save->order = change->order;
            save_note_merged(node, &merged, save->record.operation.number);
            verdict = DISPLACED_SETTLED;
        }
    }
    history_commit(model);
    buf_free(&base);
    buf_free(&ours);
    buf_free(&merged);
    return verdict;
}

/* Whether the file at that path comes from a save of the user's. */
static bool descends_from_save(const struct history *history)
{
    for (uint32_t i = history ? history->count : 0; i-- > 0;)
        if (!version_is_theirs(&history->versions[i]))
            return history->versions[i].origin != VERSION_REMOVED;
    return false;
}

/*
 * A save passed over the sandbox's change, and another program has saved since. That may have
 * brought the change back, but the first program's next save would drop it unannounced.
 */
static bool is_contested(const struct history *history, const struct file_expectation *expected)
{
    const struct version *end = history->versions + history->count, *base = NULL;
    for (const struct version *at = history->versions; at < end; at++)
        base = version_matches(&at->digest, expected) ? at : base;
    if (!base || base + 1 == end || !version_is_theirs(base + 1))
        return false;
    const struct version *last_save = end - 1;
    while (last_save > base && last_save->origin != VERSION_SAVED)
        last_save--;
    for (uint32_t i = 0; i < history->reader_count; i++) {
        const struct version *own = history_version(history, history->readers[i].serial);
        if (own && own > base && own < last_save && !version_is_theirs(own))
            return true;
    }
    return false;
}

/* In place of such a save the file shows what the sandbox had when it was last read. */
static bool has_damaged_save(const struct node *node)
{
    LIST_EACH (change, &model_of(node)->pending->changes, struct change, link)
        if (change->node == node && change->record.stage == RECORD_DAMAGED)
            return true;
    return false;
}

enum displaced_verdict displaced_judge(struct model *model, const struct change *change,
                                       const struct buf *bytes, uint64_t hash)
{
    if (is_excused(model->pending, change->record.operation.kind, hash))
        return DISPLACED_SETTLED;
    if (!change->record.may_merge || !model->merges || !bytes || !model->host->is_text(bytes))
        return DISPLACED_CONFLICT;
    const struct dentry *name = tree_lookup(&model->tree, displaced_path(change));
    if (!name || name->node->type != FILE_REGULAR)
        return DISPLACED_CONFLICT;
    if (tree_revision(name->node))
        return DISPLACED_NOT_READY;
    const struct history *history = history_at(name);
    if (name->node->size > FILE_DIGEST_SIZE_MAX || !descends_from_save(history) ||
        is_contested(history, &change->record.operation.expected) || has_damaged_save(name->node))
        return DISPLACED_CONFLICT;
    return merge_into(name->node, change, bytes);
}

void displaced_finish(struct model *model, struct change *change, uint64_t hash)
{
    struct pending *pending = model->pending;
    const enum file_operation_kind kind = change->record.operation.kind;
    if (kind == FILE_PUT || kind == FILE_COMPARE)
        pending->excuses[pending->excuse_count++ % COUNT_OF(pending->excuses)] =
            (struct excuse){hash, kind};
    pending_remove(model, change);
}
