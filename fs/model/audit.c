#include "fs/model/audit.h"

#include "core/base/map.h"
#include "core/base/path.h"

#include <string.h>
#include <xxhash.h>

bool audit_covers(const char *path)
{
    return !path_is_under_git(path);
}

static bool is_recent(const struct version *version, int64_t then)
{
    return version->is_text && version->time && then - version->time < AUDIT_WINDOW;
}

static bool has_recent_save(const struct history *history, int64_t then)
{
    for (uint32_t i = history->count; i-- > 0 && history->versions[i].origin != VERSION_REMOVED;)
        if (!version_is_theirs(&history->versions[i]) && is_recent(&history->versions[i], then))
            return true;
    return false;
}

bool audit_is_due(struct model *model, const struct history *history)
{
    return has_recent_save(history, model_now(model));
}

static void tell_replaced(struct model *model, const struct history *history,
                          const struct version *version)
{
    if (version->origin > VERSION_UNREAD && version->origin != VERSION_REMOVED)
        model->host->replaced(model, history->path, &version->digest);
}

void audit_notice(const struct dentry *name)
{
    struct model *model = model_of(name->parent);
    const struct history *history = history_any_saved(model) ? history_at(name) : NULL;
    if (!history)
        return;
    const struct version *latest = history_latest(history);
    const struct node *node = name->node && name->node->type == FILE_REGULAR ? name->node : NULL;
    const struct file_expectation shown = {.kind = node ? EXPECT_TIMES : EXPECT_ABSENT,
                                           .size = node ? node->size : 0,
                                           .mtime = node ? node->mtime : 0};
    const bool looks_same = node && version_matches(&latest->digest, &shown);
    if (looks_same && !node->appeared)
        return;
    if (node && node->size <= FILE_DIGEST_SIZE_MAX &&
        has_recent_save(history, SMALLER(model_now(model), node->ctime)))
        audit_queue(model, history->path);
    else if (!looks_same)
        tell_replaced(model, history, latest);
}

static const struct version *parent_of(const struct history *history, const struct version *version)
{
    const struct version *parent = history_version(history, version->parent);
    return parent && parent->serial == version->parent ? parent : NULL;
}

static bool lacks_parent(const struct history *history, const struct version *version)
{
    const struct version *parent = parent_of(history, version);
    return version->origin == VERSION_SAVED && parent && parent->digest.kind != EXPECT_CONTENT;
}

const struct version *audit_lacks(struct model *model, const struct history *history)
{
    for (uint32_t i = history ? history->count : 0; i-- > 0;)
        if (lacks_parent(history, &history->versions[i]) &&
            is_recent(&history->versions[i], model_now(model)))
            return &history->versions[i];
    return NULL;
}

/* One side's new version, and the version that it replaces. */
struct succession {
    const struct version *lost;
    const struct buf *bytes;
    bool is_theirs;
    int64_t time;
    const struct buf *displaced;
};

static bool load_before(struct model *model, const struct history *history,
                        const struct version *change, const struct buf *displaced,
                        struct buf *bytes)
{
    if (!displaced || change != audit_lacks(model, history))
        return history_load(model, history, parent_of(history, change), bytes);
    buf_truncate(bytes, 0);
    buf_append(bytes, displaced->data, displaced->length);
    return true;
}

/*
 * A merge that follows a save counts for both sides: the sandbox may have read the save, which
 * lacked its own change, and write that back.
 */
static bool is_other_side(const struct version *change, const struct succession *next)
{
    return version_is_theirs(change) != next->is_theirs ||
           (change->origin == VERSION_MERGED && change->number);
}

/* What was lost is the last version that had the change, and not a file cut short for rewriting. */
static void report(struct model *model, const struct history *history, const struct version *change,
                   const struct version *lost, const struct buf *before, const struct buf *after)
{
    struct buf bytes = {0};
    while (lost > change && !(history_load(model, history, lost, &bytes) &&
                              model->host->reverts(after, before, &bytes)))
        lost--;
    model->host->overwritten(model, history->path, lost > change ? &bytes : after, before);
    buf_free(&bytes);
}

/*
 * The version before the sandbox cut the file short and let it grow into `change`; or NULL. A
 * rewrite that was seen half done is one change, which none of its steps shows.
 */
static const struct version *before_rewrite(const struct history *history,
                                            const struct version *change, int64_t then)
{
    const struct version *part = version_is_theirs(change) ? parent_of(history, change) : NULL;
    while (part && version_is_theirs(part) && part->digest.size < change->digest.size &&
           then - part->time < AUDIT_WINDOW) {
        change = part;
        part = parent_of(history, change);
        if (part && part->digest.size > change->digest.size)
            return part;
    }
    return NULL;
}

/* A change that the lost version no longer had was given up earlier, or has been reported. */
static bool is_reverted(struct model *model, const struct history *history,
                        const struct succession *next, const struct version *change,
                        const struct buf *before, const struct buf *after)
{
    struct buf lost = {0};
    const bool reverted = model->host->reverts(before, after, next->bytes) &&
                          history_load(model, history, next->lost, &lost) &&
                          (change == next->lost || !model->host->reverts(before, after, &lost));
    buf_free(&lost);
    return reverted;
}

static void find_reverted(struct model *model, const struct history *history,
                          const struct succession *next)
{
    struct buf before = {0}, after = {0};
    /* Earlier removals are passed over, since some editors save by removing the file first. */
    for (const struct version *at = next->lost + 1;
         at-- > history->versions && next->lost->origin != VERSION_REMOVED;) {
        if (!is_other_side(at, next) || !is_recent(at, next->time) ||
            !history_load(model, history, at, &after))
            continue;
        if ((load_before(model, history, at, next->displaced, &before) &&
             is_reverted(model, history, next, at, &before, &after)) ||
            (history_load(model, history, before_rewrite(history, at, next->time), &before) &&
             is_reverted(model, history, next, at, &before, &after))) {
            report(model, history, at, next->lost, &before, &after);
            break;
        }
    }
    buf_free(&before);
    buf_free(&after);
}

void audit_theirs(struct model *model, struct history *history, const struct buf *bytes,
                  const struct buf *displaced)
{
    const struct version *latest = history_latest(history);
    if (history->count < 2 || !version_is_theirs(latest))
        return;
    if (latest->origin != VERSION_MERGED)
        tell_replaced(model, history, latest - 1);
    if (bytes)
        find_reverted(model, history,
                      &(struct succession){latest - 1, bytes, true, latest->time, displaced});
}

void audit_ours(struct model *model, const struct history *history, const struct version *base,
                const struct buf *bytes)
{
    /* To go back to exactly an earlier version, as git does, is no accident. */
    const uint64_t hash = XXH3_64bits(bytes->data, bytes->length);
    for (uint32_t i = 0; i < history->count; i++)
        if (history->versions[i].digest.kind == EXPECT_CONTENT &&
            history->versions[i].digest.hash == hash)
            return;
    find_reverted(model, history, &(struct succession){base, bytes, false, model_now(model), NULL});
}

void audit_excuse(struct model *model, const char *path)
{
    struct history *history = history_find(model, path);
    if (!history)
        return;
    for (uint32_t i = 0; i < history->count; i++)
        history->versions[i].time = 0;
    /* Whatever replaces it is kept in the sandbox, so it is not listed from here as well. */
    struct version *latest = history_latest(history);
    if (latest->origin > VERSION_UNREAD && latest->origin != VERSION_REMOVED)
        latest->origin = VERSION_READ;
    history_touch(model, history, STORE_NOW);
    history_commit(model);
}

void audit_queue(struct model *model, const char *path)
{
    map_put_text(model->audits, path, model);
    model->host->work(model, NULL);
}

char *audit_take_queued(struct model *model)
{
    struct map_cursor cursor = {0};
    if (!map_next(model->audits, &cursor))
        return NULL;
    char *path = mem_string(cursor.key);
    map_remove_text(model->audits, path);
    return path;
}

bool audit_any_queued(const struct model *model)
{
    return map_count(model->audits) > 0;
}
