#include "fs/volume/barrier.h"

#include "core/base/text.h"
#include "core/files/digest.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"
#include "fs/volume/listing.h"
#include "fs/volume/seen.h"

struct barrier {
    struct volume *volume;
    struct change *change; /* until it is answered */
    int refusal;
    struct node *node; /* held, once the sandbox has made it */
};

bool barrier_applies(const char *name)
{
    return text_ends_with(name, ".lock");
}

void barrier_answer(struct change *change, int refusal)
{
    change->barrier->refusal = refusal;
    change->barrier->change = NULL;
    change->barrier = NULL;
}

/* In the journal's own row, so that no crash falls between the making and the undoing. */
static void turn_into_removal(struct volume *volume, struct change *change)
{
    struct file_operation *operation = &change->record.operation;
    operation->kind = FILE_UNLINK;
    operation->number = 0;
    operation->expected = digest_expectation("", 0);
    operation->expected.ours = true;
    change->sending = false;
    journal_write(outbox_journal(volume), &change->record, NULL);
}

static struct node *make_node(struct dentry *name, uint32_t mode, const struct file_entry *entry)
{
    struct node *node = edit_new_node(name, FILE_REGULAR, mode);
    node->stamp = name->own_stamp = entry->stamp;
    node->inode = entry->inode;
    name->placed = true;
    name->doubted &= name->doubt_stamp != entry->stamp;
    name->parent->directory->has_locks = true;
    seen_note(node, -1, true);
    return node;
}

void barrier_settle(struct volume *volume, struct change *change, const struct file_result *result)
{
    struct barrier *barrier = change->barrier;
    const bool usable = barrier && !change->name->node && !tree_is_removed(change->name->parent);
    if (barrier)
        barrier_answer(change, usable || result->refusal ? result->refusal : EAGAIN);
    if (!result->refusal && !usable) {
        turn_into_removal(volume, change);
        return;
    }
    if (!result->refusal) {
        barrier->node =
            tree_hold(make_node(change->name, change->record.operation.mode, &result->entry));
        volume->outbox->lock_ms = clock_ms();
        listing_expire(volume);
    }
    outbox_remove(volume, change);
}

static int start(struct barrier **barrier, struct node *directory, const char *name, uint32_t mode)
{
    struct volume *volume = volume_of(directory);
    struct change *change = outbox_prepare(FILE_CREATE, tree_claim(directory, name), NULL);
    change->record.operation.mode = mode;
    const int result = outbox_add(volume, change, NULL);
    if (result < 0)
        return result;
    *barrier = change->barrier = MEM_NEW(struct barrier);
    **barrier = (struct barrier){.volume = volume, .change = change};
    return 0;
}

int barrier_need(struct barrier **barrier, struct node *directory, const char *name, uint32_t mode,
                 struct node **node)
{
    struct volume *volume = volume_of(directory);
    if (!*barrier && volume->reach == REACH_OFFLINE)
        return -EAGAIN;
    int result = *barrier ? 0 : start(barrier, directory, name, mode);
    if (result < 0 || (*barrier)->refusal)
        return result < 0 ? result : -(*barrier)->refusal;
    if (volume->reach == REACH_OFFLINE || volume->reach == REACH_GONE || outbox_is_stuck(volume))
        return -EAGAIN;
    if (!(*barrier)->node || listing_is_revalidating(volume))
        return DEMAND_WAIT;
    if (tree_is_removed((*barrier)->node))
        return -EAGAIN;
    *node = (*barrier)->node;
    tree_release(*node);
    free(*barrier);
    *barrier = NULL;
    return 0;
}

void barrier_abandon(struct barrier *barrier)
{
    if (!barrier)
        return;
    struct change *change = barrier->change;
    if (change) {
        change->barrier = NULL;
        if (!change->record.operation.number && !change->sending)
            outbox_remove(barrier->volume, change);
    }
    if (barrier->node && barrier->node->names)
        edit_unlink(barrier->node->names);
    tree_release(barrier->node);
    free(barrier);
}
