#include "fs/volume/recovery.h"

#include "fs/store/salvage.h"
#include "fs/volume/giveup.h"
#include "fs/volume/outbox.h"

#include <sys/stat.h>

static void take_recovered(void *context, struct journal_record *record)
{
    struct outbox *outbox = context;
    struct change *change = outbox_new_change();
    change->record = *record;
    change->order = ++outbox->last_order;
    change->recovered = true;
    outbox->recovering += !record->collecting;
    outbox->may_adopt = true;
    list_append(record->collecting ? &outbox->collecting : &outbox->changes, &change->link);
}

static bool has_whole_body(const struct journal *journal, const struct journal_record *record)
{
    struct stat status;
    char *path = journal_body_path(journal, record->body);
    const bool whole =
        stat(path, &status) == 0 && (uint64_t)status.st_size == record->operation.size;
    free(path);
    return whole;
}

int recovery_load(struct volume *volume, struct error *error)
{
    struct outbox *outbox = volume->outbox;
    int result = salvage_revisions(conflicts_owner(volume->sandbox), outbox->journal, error);
    if (result == 0)
        result = journal_read(outbox->journal, take_recovered, outbox, error);
    /* A power cut can leave a body short, and that must not replace a good file. */
    LIST_EACH (change, &outbox->changes, struct change, link)
        if (result == 0 && change->record.body && !has_whole_body(outbox->journal, &change->record))
            result = giveup_change(volume, change, error);
    return result;
}

void recovery_adopt(struct volume *volume)
{
    struct outbox *outbox = volume->outbox;
    if (!outbox->may_adopt || outbox_pending(volume) || volume->writers || volume->revisions.first)
        return;
    outbox->may_adopt = false;
    struct journal *abandoned = NULL;
    struct error error = {0};
    if (journal_open_abandoned(outbox->folder, &abandoned, NULL) < 0 || !abandoned)
        return;
    journal_close(outbox->journal);
    outbox->journal = abandoned;
    outbox->may_adopt = true;
    if (recovery_load(volume, &error) < 0)
        volume_note_problem(volume, &error);
    condition_signal(&outbox->collectable);
}
