#include "fs/model/base.h"

#include "core/files/digest.h"
#include "fs/model/audit.h"
#include "fs/model/reading.h"

#include <string.h>

/* A save does not expect a file that appeared while the mount was looking. */
static struct file_expectation as_shown(const struct node *node, enum base_purpose purpose)
{
    if (node->type == FILE_SYMLINK) {
        struct file_expectation link = digest_expectation(node->target, strlen(node->target));
        link.kind = EXPECT_SYMLINK;
        return link;
    }
    if (node->type != FILE_REGULAR || (purpose == BASE_TO_SAVE && node->appeared))
        return (struct file_expectation){.kind = EXPECT_ABSENT};
    return (struct file_expectation){
        .kind = EXPECT_TIMES, .size = node->size, .mtime = node->mtime};
}

void base_prepare(const struct dentry *name)
{
    struct node *node = name->node;
    if (!node || !name->placed || tree_revision(node))
        return;
    struct model *model = model_of(node);
    char *path = tree_name_path(name);
    if (node->type == FILE_REGULAR && history_known(history_find(model, path)))
        reading_look(name);
    else
        history_add(model, history_obtain(model, path),
                    (struct version){.digest = as_shown(node, BASE_TO_SAVE)});
    reading_keep(node);
    free(path);
}

/* A program that saves under a name which the user has freed still builds on what it read there. */
static struct base base_of_free_name(const struct history *history, uint64_t program)
{
    const struct reader *reader = history_reader(history, program);
    const struct version *own = reader ? history_version(history, reader->serial) : NULL;
    struct base base = {.expected.kind = EXPECT_ABSENT, .serial = own ? own->serial : 0};
    for (const struct version *at = own; own && at < history_latest(history); at++)
        base.is_stale |= version_is_theirs(at + 1);
    return base;
}

struct base base_for(const struct dentry *name, uint64_t program, enum base_purpose purpose)
{
    const struct node *node = name->node;
    const struct history *history = history_at(name);
    const struct version *known = history_known(history);
    if (!node || !name->placed)
        return base_of_free_name(history, program);
    if (!known || node->type != FILE_REGULAR)
        return (struct base){.expected = as_shown(node, purpose)};
    const struct reader *reader = history_reader(history, program);
    const struct version *own = reader ? history_version(history, reader->serial) : NULL;
    if (!own)
        return (struct base){known->digest, known->serial, known->serial, false, false};

    const struct version *latest = history_latest(history);
    bool has_theirs = false, has_ours = false;
    for (const struct version *at = own + 1; at <= latest; at++) {
        has_theirs |= version_is_theirs(at);
        has_ours |= !version_is_theirs(at);
    }
    const struct version *expected = has_theirs ? own : latest;
    /* Merged afterwards, another program's save would pass for the sandbox's change. */
    const bool may_merge = model_of(node)->merges && expected->is_text && !(has_theirs && has_ours);
    return (struct base){expected->digest, expected->serial, own->serial, may_merge, has_theirs};
}

/* Merges the change from `first - 1` to `last` into `merged`. */
static bool merge_run(struct model *model, const struct history *history,
                      const struct version *first, const struct version *last, struct buf *merged)
{
    struct buf before = {0}, after = {0}, outcome = {0};
    const bool is_clean = history_load(model, history, first - 1, &before) &&
                          history_load(model, history, last, &after) &&
                          model->host->merge(&before, merged, &after, &outcome);
    buf_free(&before);
    buf_free(&after);
    buf_free(merged);
    *merged = outcome;
    return is_clean;
}

bool base_merge(const struct dentry *name, struct base *base, const struct buf *bytes,
                struct buf *merged)
{
    struct model *model = model_of(name->parent);
    const struct history *history = history_at(name);
    const struct version *own = history_version(history, base->serial);
    if (!own || !audit_covers(history->path))
        return false;
    audit_ours(model, history, own, bytes);
    if (!base->is_stale || !model->merges)
        return false;
    const struct version *latest = history_latest(history);
    buf_append(merged, bytes->data, bytes->length);
    for (const struct version *at = own + 1; at <= latest; at++) {
        const struct version *first = at;
        if (!version_is_theirs(at))
            continue;
        while (at < latest && version_is_theirs(at + 1))
            at++;
        if (!merge_run(model, history, first, at, merged))
            return false;
    }
    if (name->placed)
        *base = (struct base){latest->digest, latest->serial, base->serial, latest->is_text, false};
    return merged->length != bytes->length ||
           (bytes->length > 0 && memcmp(merged->data, bytes->data, bytes->length) != 0);
}

void base_apply(const struct dentry *name, const struct base *base, struct record *record)
{
    struct model *model = model_of(name->parent);
    record->operation.expected = base->expected;
    record->operation.expected.stamp = 0;
    /* A conflict of any save can be merged by hand, but a deletion's copy would serve nothing. */
    if (!base->expected_serial || (record->operation.kind == FILE_UNLINK && !base->may_merge))
        return;
    const struct history *history = history_at(name);
    struct buf bytes = {0};
    uint64_t hash = 0;
    const bool is_pinned =
        history_load(model, history, history_version(history, base->expected_serial), &bytes) &&
        model->host->write_body(model, &bytes, &record->base, &hash) == 0;
    record->may_merge = base->may_merge && is_pinned;
    buf_free(&bytes);
}
