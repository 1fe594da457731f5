#include "fs/model/reading.h"

#include "core/files/digest.h"
#include "fs/model/audit.h"

#include <xxhash.h>

bool reading_describe(struct node *node, struct file_expectation *digest, struct buf *bytes)
{
    const struct model_host *host = model_of(node)->host;
    const bool is_here =
        node->size == 0 || (node->size <= FILE_DIGEST_SIZE_MAX && host->read(node, bytes));
    *digest = is_here ? digest_expectation(buf_text(bytes), bytes->length)
                      : (struct file_expectation){.kind = EXPECT_TIMES, .size = node->size};
    digest->mtime = node->mtime;
    return is_here && host->is_text(bytes);
}

/* `bytes` stays empty if the digest was known. */
static void learn_digest(struct node *node, struct buf *bytes)
{
    struct file *file = tree_file(node);
    if (file->digest.kind == EXPECT_CONTENT || file->revision)
        return;
    const struct file_expectation before = file->digest;
    file->is_text = reading_describe(node, &file->digest, bytes);
    file->digest.ours = before.ours;
    file->digest.stamp = node->stamp;
}

static void add_theirs(struct node *node, struct history *history, enum version_origin origin,
                       struct buf *bytes)
{
    struct model *model = model_of(node);
    const struct version *before = history_latest(history);
    struct version version = {
        .origin = origin,
        .parent = before ? before->serial : 0,
        .is_text = node->file->is_text && audit_covers(history->path),
        .time = SMALLER(model_now(model), node->ctime),
        .digest = node->file->digest,
    };
    /* We never wrote it at this path, so a save here must keep what it displaces. */
    version.digest.ours = false;
    history_add(model, history, version);
    const bool is_text = before && version.is_text &&
                         (bytes->length == node->size || model->host->read(node, bytes));
    audit_theirs(model, history, is_text ? bytes : NULL, NULL);
}

/* An append to a file that is not here is known by size and time, whatever it met in the sandbox.
 */
static bool has_other_start(struct node *node, const struct history *history, struct buf *bytes)
{
    const struct version *latest = history_latest(history), *start = latest;
    while (start > history->versions && start->origin == VERSION_APPENDED &&
           start->digest.kind != EXPECT_CONTENT)
        start--;
    if (start == latest || start->digest.kind != EXPECT_CONTENT ||
        node->file->digest.kind != EXPECT_CONTENT || start->digest.size > node->size ||
        (bytes->length != node->size && !model_of(node)->host->read(node, bytes)))
        return false;
    return XXH3_64bits(bytes->data, start->digest.size) != start->digest.hash;
}

static void enter(struct node *node, struct history *history, enum version_origin origin,
                  struct buf *bytes)
{
    const struct file *file = node->file;
    struct version *latest = history_latest(history);
    if (!latest || !version_matches(&latest->digest, &file->digest) ||
        has_other_start(node, history, bytes)) {
        add_theirs(node, history, origin, bytes);
        return;
    }
    if (latest->origin == VERSION_UNREAD && origin == VERSION_READ) {
        latest->origin = VERSION_READ;
        history_touch(model_of(node), history, STORE_NOW);
    }
    if (file->digest.kind == EXPECT_CONTENT && latest->digest.kind != EXPECT_CONTENT) {
        const bool ours = latest->digest.ours;
        latest->digest = file->digest;
        latest->digest.ours = ours;
        latest->is_text = file->is_text && audit_covers(history->path);
        history_touch(model_of(node), history, STORE_SOON);
    }
    latest->digest.mtime = node->mtime;
}

/*
 * A version is otherwise kept when the next one comes, and found by its stamp if that is after this
 * mount has ended. The endpoints give no stamp to be trusted for a file that has just changed.
 */
static void keep_if_recent(struct node *node, const struct history *history)
{
    if ((!node->inode || history->count > 1) &&
        node->ctime > model_now(model_of(node)) - AUDIT_WINDOW && !node->file->writes.first)
        reading_keep(node);
}

void reading_note(struct node *node, uint64_t program)
{
    struct model *model = model_of(node);
    struct buf bytes = {0};
    learn_digest(node, &bytes);
    for (const struct dentry *name = node->names; name; name = name->next_name) {
        char *path = tree_name_path(name);
        /* What is being written builds on a version that the history has already. */
        struct history *history =
            node->file->revision ? history_find(model, path) : history_obtain(model, path);
        if (!node->file->revision) {
            enter(node, history, VERSION_READ, &bytes);
            keep_if_recent(node, history);
        }
        const struct version *base = history_known(history);
        if (base && !(node->file->revision && history_reader(history, program)))
            history_set_reader(model, history, program, base->serial);
        free(path);
    }
    buf_free(&bytes);
    history_commit(model);
}

void reading_look(const struct dentry *name)
{
    struct node *node = name->node;
    struct history *history = history_at(name);
    if (!history_known(history) || node->type != FILE_REGULAR || tree_revision(node))
        return;
    struct buf bytes = {0};
    learn_digest(node, &bytes);
    if (node->file->digest.kind == EXPECT_CONTENT) {
        enter(node, history, VERSION_UNREAD, &bytes);
        keep_if_recent(node, history);
    }
    buf_free(&bytes);
}

void reading_keep(struct node *node)
{
    const struct file *file = node->file;
    if (!file || file->digest.kind != EXPECT_CONTENT || !file->is_text || file->digest.size == 0 ||
        !node->names)
        return;
    char *path = tree_path(node);
    if (audit_covers(path))
        model_of(node)->host->keep(node, &file->digest);
    free(path);
}

void reading_outdate(struct node *node, bool seen)
{
    if (!node->file)
        return;
    model_of(node)->host->outdated(node, seen);
    node->file->generation++;
    node->file->digest = (struct file_expectation){0};
    node->file->is_text = false;
}

void reading_retime(struct node *node)
{
    struct file *file = node->file;
    if (!file || file->digest.kind == EXPECT_ANYTHING)
        return;
    for (const struct dentry *name = node->names; name; name = name->next_name) {
        struct history *history = history_at(name);
        struct version *latest = history_latest(history);
        if (latest && version_matches(&latest->digest, &file->digest)) {
            latest->digest.mtime = node->mtime;
            const bool tells_versions = latest->digest.kind == EXPECT_TIMES;
            history_touch(model_of(node), history, tells_versions ? STORE_NOW : STORE_SOON);
        }
    }
    file->digest.mtime = node->mtime;
}
