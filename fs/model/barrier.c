#include "fs/model/barrier.h"

#include "core/base/text.h"
#include "core/files/digest.h"
#include "fs/model/edit.h"
#include "fs/model/remote.h"
#include "fs/model/save.h"

bool barrier_applies(const char *name)
{
    return text_ends_with(name, ".lock");
}

int barrier_start(struct barrier *barrier, struct dentry *name, uint32_t mode,
                  const struct author *author)
{
    struct change *change = pending_prepare(FILE_CREATE, name, NULL);
    change->record.operation.mode = mode;
    const int result = pending_add(change, author);
    if (result == 0) {
        change->barrier = barrier;
        barrier->change = change;
    }
    return result;
}

void barrier_end(struct model *model, struct barrier *barrier, bool taken)
{
    struct change *change = barrier->change;
    if (change) {
        change->barrier = NULL;
        if (change->state != CHANGE_SENDING && !change->in_doubt)
            pending_remove(model, change);
    }
    if (!taken && barrier->node && barrier->node->names)
        edit_unlink(barrier->node->names, &(struct author){0});
    tree_release(barrier->node);
}

static struct file_expectation our_empty_file(void)
{
    struct file_expectation digest = digest_expectation("", 0);
    digest.ours = true;
    return digest;
}

/* In the journal's own row, so that no crash falls between the making and the undoing. */
static void turn_into_removal(struct model *model, struct change *change)
{
    change->record.operation.kind = FILE_UNLINK;
    change->record.operation.expected = our_empty_file();
    change->state = CHANGE_QUEUED;
    pending_renumber(model, change);
    model->host->write_change(model, change, NULL, false);
}

static struct node *make_node(const struct change *change, const struct file_entry *entry)
{
    struct dentry *name = change->name;
    struct node *node = edit_new_node(name, FILE_REGULAR, change->record.operation.mode);
    const bool is_ours = entry->stamp && entry->type == FILE_REGULAR && entry->size == 0;
    if (is_ours) {
        node->stamp = entry->stamp;
        node->mtime = entry->mtime;
        tree_set_inode(node, entry->inode);
    }
    name->placed = true;
    node->file->digest = our_empty_file();
    node->file->digest.mtime = node->mtime;
    save_note(name, &(struct version){.origin = VERSION_SAVED, .digest = node->file->digest}, 0);
    const struct file_entry made = tree_entry(node);
    remote_infer(name, &made, change->sent);
    return node;
}

void barrier_settle(struct model *model, struct change *change, const struct file_result *result)
{
    struct barrier *barrier = change->barrier;
    const bool usable = barrier && !change->name->node && !tree_is_removed(change->name->parent);
    if (barrier) {
        barrier->refusal = usable || result->refusal ? result->refusal : EAGAIN;
        barrier->change = NULL;
        change->barrier = NULL;
    }
    if (!result->refusal && !usable) {
        turn_into_removal(model, change);
        return;
    }
    if (!result->refusal)
        barrier->node = tree_hold(make_node(change, &result->entry));
    pending_remove(model, change);
}
