#include "fs/model/revision.h"

#include "core/base/path.h"
#include "fs/model/pending.h"
#include "fs/model/reading.h"
#include "fs/model/save.h"
#include "fs/model/view.h"

static struct node *former_parent(const struct node *node)
{
    char *path = path_parent(node->file->lost_path);
    const char *rest = NULL;
    struct node *found = tree_descend(node->tree, path, &rest);
    const bool is_there = !*rest && found->directory && found->directory->listing;
    free(path);
    return is_there ? found : NULL;
}

bool revision_is(const struct node *node, enum revision_kind kind)
{
    return tree_revision(node) && tree_revision(node)->kind == kind;
}

bool revision_is_partial(const struct node *node)
{
    return revision_is(node, REVISION_APPEND) || revision_is(node, REVISION_RANGED);
}

bool revision_is_barred(const struct node *node)
{
    if (!node->file || !node->file->lost_path)
        return false;
    const struct node *parent = former_parent(node);
    if (!parent)
        return true;
    const struct node *heir = tree_child(parent, path_name(node->file->lost_path));
    return heir && (heir->type != FILE_REGULAR ||
                    (heir->file && (heir->file->writers || heir->file->revision)));
}

/* Returns the mode of what it will displace. */
static uint32_t take_name_back(struct node *node)
{
    const struct model_host *host = model_of(node)->host;
    struct dentry *name = tree_name(former_parent(node), path_name(node->file->lost_path));
    const bool placed = name->node && name->placed;
    const uint32_t mode = placed ? name->node->mode : node->mode;
    if (name->node) {
        base_prepare(name);
        host->secure(name->node);
        host->stale(name->node);
        tree_unbind(name);
    }
    tree_bind(name, node);
    name->placed = placed;
    view_note_new_names(name->parent);
    host->stale(node);
    free(node->file->lost_path);
    node->file->lost_path = NULL;
    return mode;
}

void revision_begin(struct node *node, enum revision_kind kind, uint64_t body,
                    const struct author *author)
{
    struct file *file = tree_file(node);
    if (file->revision) {
        file->revision->kind = kind;
        file->revision->body = body;
        return;
    }
    uint32_t base_mode = node->mode;
    if (file->lost_path) {
        base_mode = take_name_back(node);
        kind = REVISION_NEW;
    } else if ((kind == REVISION_APPEND || kind == REVISION_RANGED) && node->names &&
               node->names->placed) {
        /* What it builds on is carried over, so it is not displaced unseen. */
        reading_note(node, 0);
    } else {
        for (const struct dentry *name = node->names; name; name = name->next_name)
            base_prepare(name);
    }
    file->revision = MEM_NEW(struct revision);
    *file->revision = (struct revision){kind, *author, body, 0, node->size, node->mtime, base_mode};
}

void revision_note_write(struct node *node, uint64_t size)
{
    node->size = size;
    node->mtime = node->ctime = model_now(model_of(node));
}

static void end(struct node *node)
{
    model_of(node)->host->revision_ended(node);
    free(node->file->revision);
    node->file->revision = NULL;
}

static int describe(struct node *node, struct save *save, struct buf *bytes)
{
    static const enum file_manner manners[] = {[REVISION_REWRITE] = FILE_REWRITES,
                                               [REVISION_PATCH] = FILE_PATCHES,
                                               [REVISION_RANGED] = FILE_PATCHES};
    const struct revision *revision = node->file->revision;
    const bool appends = revision->kind == REVISION_APPEND;
    const bool is_ranged = revision->kind == REVISION_RANGED;
    const enum file_manner manner = manners[revision->kind];
    *save = (struct save){
        .kind = appends ? FILE_APPEND : FILE_PUT,
        .manner = manner,
        .is_ranged = is_ranged,
        .size =
            is_ranged ? revision->body_size : node->size - (appends ? revision->size_before : 0),
        .base = base_for(node->names, revision->author.program, BASE_TO_SAVE),
        .base_mode = revision->base_mode,
        .base_stamp = manner == FILE_PATCHES && !node->file->writes.first ? node->stamp : 0,
    };
    save->body = save->size > 0 ? revision->body : 0;
    const int result = model_of(node)->host->seal(node, save->size, &save->body_hash);
    save->is_text = reading_describe(node, &save->digest, bytes);
    const struct version *known = history_known(history_at(node->names));
    save->digest.ours = !appends || !node->names->placed || (known && known->digest.ours);
    if (save->digest.kind == EXPECT_TIMES)
        save->digest.hash = save->body_hash;
    if (appends)
        save->base = (struct base){
            .expected = {.kind = node->names->placed ? EXPECT_TIMES : EXPECT_ABSENT,
                         .size = revision->size_before,
                         .mtime = revision->mtime_before},
            .serial = known ? known->serial : 0,
        };
    return result;
}

/* A program that appends to a version which it has not read does not have the outcome either. */
static uint64_t program_that_has_it(const struct dentry *name, const struct revision *revision)
{
    const struct history *history = history_at(name);
    const struct reader *reader = history_reader(history, revision->author.program);
    const bool is_behind = reader && reader->serial != history_latest(history)->serial;
    return revision->kind == REVISION_APPEND && is_behind ? 0 : revision->author.program;
}

static void note_saved(struct node *node, const struct save *save)
{
    const struct revision *revision = node->file->revision;
    const struct change *change = LIST_ITEM(node->file->writes.last, struct change, in_file);
    struct version version = {
        .origin = save->kind == FILE_APPEND ? VERSION_APPENDED : VERSION_SAVED,
        .parent = save->base.serial,
        .is_text = save->is_text,
        .digest = save->digest,
        .journal = change->record.journal,
        .number = change->record.operation.number,
    };
    for (const struct dentry *name = node->names; name; name = name->next_name) {
        save_note(name, &version, program_that_has_it(name, revision));
        version.parent = 0;
    }
}

static int enter_merged(struct node *node, const struct save *save, const struct buf *bytes,
                        const struct buf *merged)
{
    struct model *model = model_of(node);
    struct save both = *save;
    both.is_ranged = false;
    both.manner = SMALLER(both.manner, FILE_REWRITES);
    int result = save_from_bytes(model, merged, &both);
    if (result == 0 && (result = save_enter(node, &both, &node->file->revision->author)) < 0)
        model->host->remove_body(model, both.body);
    if (result == 0)
        model->host->keep_bytes(model, &save->digest, bytes);
    return result;
}

/* A save goes by the file's first name, and only one at which its program has read has its base. */
static void choose_name(struct node *node, uint64_t program)
{
    const struct dentry *name = node->names->next_name ? node->names : NULL;
    while (name && !(name->placed && history_reader(history_at(name), program)))
        name = name->next_name;
    while (name && node->names != name)
        tree_put_last(node->names);
}

int revision_publish(struct node *node)
{
    const struct revision *revision = tree_revision(node);
    if (!revision || !node->names)
        return 0;
    if (revision->kind != REVISION_APPEND)
        choose_name(node, revision->author.program);
    struct model *model = model_of(node);
    struct save save;
    struct buf bytes = {0}, merged = {0};
    int result = describe(node, &save, &bytes);
    const bool merges = result == 0 && save.kind == FILE_PUT && save.is_text &&
                        base_merge(node->names, &save.base, &bytes, &merged);
    if (result == 0)
        result = merges ? enter_merged(node, &save, &bytes, &merged)
                        : save_enter(node, &save, &revision->author);
    if (result == 0) {
        const uint64_t unused = merges || !save.body ? revision->body : 0;
        note_saved(node, &save);
        end(node);
        model->host->remove_body(model, unused);
        if (merges)
            save_note_merged(node, &merged, 0);
    }
    history_commit(model);
    buf_free(&bytes);
    buf_free(&merged);
    return result;
}

int revision_end_append(struct node *node)
{
    struct revision *revision = tree_revision(node);
    if (!revision || revision->kind != REVISION_APPEND || !node->names)
        return 0;
    if (node->names->placed)
        return revision_publish(node);
    revision->kind = REVISION_NEW;
    return 0;
}

int revision_end_partial(struct node *node)
{
    return revision_is(node, REVISION_RANGED) ? revision_publish(node) : revision_end_append(node);
}

void revision_discard(struct node *node)
{
    const struct model_host *host = model_of(node)->host;
    const struct revision *revision = node->file->revision;
    const bool is_new = revision->kind == REVISION_NEW;
    node->size = revision->size_before;
    node->mtime = revision->mtime_before;
    end(tree_hold(node));
    host->stale(node);
    size_t count = 0;
    struct dentry **names = tree_names(node, &count);
    for (size_t i = 0; i < count; i++) {
        if (is_new || !names[i]->placed) {
            host->happened(EVENT_REMOVED, names[i], NULL);
            view_note_new_names(names[i]->parent);
            tree_unbind(names[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        view_resume(names[i]);
    free(names);
    tree_release(node);
}
