#include "fs/volume/giveup.h"

#include "fs/store/salvage.h"
#include "fs/volume/content.h"
#include "fs/volume/recheck.h"

enum { RENAMES_FOLLOWED = 1024 };

static void forget_local_version(struct change *change)
{
    struct node *node = change->node;
    if (!node)
        return;
    node->stamp = 0;
    node->own_time = false;
    if (node->file && change->record.operation.kind == FILE_PUT)
        node->file->given_up = tree_tick(node->tree);
    if (node->file && node->file->place == CONTENT_SAVED &&
        node->file->key == change->record.body) {
        content_drop(node);
        node->file->seen = change->record.operation.expected;
    }
    volume_stale(node);
}

int giveup_change(struct volume *volume, struct change *change, struct error *error)
{
    const struct journal_record *records[RENAMES_FOLLOWED];
    size_t count = 0;
    for (struct list_link *at = &change->link; at && count < COUNT_OF(records); at = at->next)
        records[count++] = &CONTAINER_OF(at, struct change, link)->record;
    const int result = salvage_record(conflicts_owner(volume->sandbox), outbox_journal(volume),
                                      records, count, error);
    if (result < 0)
        return result;
    change->record.row = 0;
    forget_local_version(change);
    const struct file_operation *operation = &change->record.operation;
    if (volume->recheck) {
        recheck_path(volume, operation->path);
        if (operation->kind == FILE_RENAME)
            recheck_path(volume, operation->other);
    }
    outbox_remove(volume, change);
    return 0;
}

int giveup_held(struct volume *volume, struct error *error)
{
    int result = 0;
    LIST_EACH (change, &volume->outbox->changes, struct change, link)
        if (result == 0 && change->held && !change->sending && !change->record.operation.number)
            result = giveup_change(volume, change, error);
    condition_signal(&volume->outbox->work);
    return result;
}
