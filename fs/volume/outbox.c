#include "fs/volume/outbox.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/store/shelf.h"
#include "fs/volume/barrier.h"
#include "fs/volume/collector.h"
#include "fs/volume/content.h"
#include "fs/volume/merge.h"
#include "fs/volume/reach.h"
#include "fs/volume/recovery.h"
#include "fs/volume/uploader.h"

#include <string.h>

enum { SOURCE_LIMIT = 64, LOCK_MS = 10000 };

struct journal *outbox_journal(const struct volume *volume)
{
    return volume->outbox->journal;
}

struct change *outbox_new_change(void)
{
    struct change *change = MEM_NEW(struct change);
    change->source = -1;
    return change;
}

static void free_change(struct change *change)
{
    record_free(&change->record);
    file_close(&change->source);
    free(change->source_path);
    free(change);
}

int outbox_open(struct volume *volume, struct error *error)
{
    struct outbox *outbox = volume->outbox = MEM_NEW(struct outbox);
    int result = shelf_make(volume->sandbox, &outbox->folder, error);
    if (result == 0)
        result = journal_open(outbox->folder, &outbox->journal, error);
    if (result == 0)
        result = recovery_load(volume, error);
    if (result < 0)
        outbox_close(volume);
    return result;
}

void outbox_start(struct volume *volume)
{
    task_group_spawn(volume->tasks, uploader_run, volume);
    task_group_spawn(volume->tasks, collector_run, volume);
}

void outbox_close(struct volume *volume)
{
    struct outbox *outbox = volume->outbox;
    if (!outbox)
        return;
    LIST_EACH (change, &outbox->changes, struct change, link)
        free_change(change);
    LIST_EACH (change, &outbox->collecting, struct change, link)
        free_change(change);
    journal_close(outbox->journal);
    free(outbox->folder);
    free(outbox);
    volume->outbox = NULL;
}

struct change *outbox_prepare(enum file_operation_kind kind, struct dentry *name, struct node *node)
{
    struct change *change = outbox_new_change();
    change->name = name;
    change->node = node;
    change->record.operation = (struct file_operation){
        .kind = kind,
        .path = tree_name_path(name),
        .mode = node ? node->mode : 0,
        .mtime = node ? node->mtime : 0,
    };
    return change;
}

void outbox_offer_source(struct change *change, int fd, const struct node *source)
{
    change->source = fd;
    if (volume_of(source)->outbox->sources >= SOURCE_LIMIT || !source->names)
        file_close(&change->source);
    if (change->source >= 0)
        change->source_path = tree_path(source);
}

static bool brings_node(const struct change *change)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    return kind == FILE_RENAME || kind == FILE_MKDIR || kind == FILE_LINK;
}

/* A save that was never sent is pointless once it is saved over or deleted, if order allows. */
static struct change *find_superseded(const struct outbox *outbox, const struct change *change)
{
    const struct file_operation *operation = &change->record.operation;
    const struct node *node = change->node;
    struct change *earlier = node && node->file ? node->file->last_save : NULL;
    if (!earlier || (operation->kind != FILE_PUT && operation->kind != FILE_UNLINK) ||
        earlier->sending || earlier->record.operation.number ||
        !text_equals(earlier->record.operation.path, operation->path))
        return NULL;
    if (operation->kind == FILE_UNLINK && node->names->next_name)
        return NULL;
    return earlier->held || &earlier->link == outbox->changes.last ? earlier : NULL;
}

static void pin(struct change *change)
{
    tree_hold(change->node);
    if (change->from)
        tree_pin(change->from);
    if (!change->name)
        return;
    tree_pin(change->name);
    change->name->moves += brings_node(change);
    if (change->node && change->node->file)
        change->node->file->last_save = change->record.operation.kind == FILE_PUT ? change : NULL;
}

static int write_to_journal(struct journal *journal, struct change *change,
                            const struct change *superseded, struct error *error)
{
    const struct file_operation *operation = &change->record.operation;
    if (strlen(operation->path) > PATH_LENGTH_LIMIT ||
        (operation->other && strlen(operation->other) > PATH_LENGTH_LIMIT))
        return error_set(error, ENAMETOOLONG, "a path is longer than %d bytes", PATH_LENGTH_LIMIT);
    journal_begin(journal);
    int result = journal_write(journal, &change->record, error);
    if (result == 0 && superseded)
        result = journal_remove(journal, &superseded->record, error);
    if (result == 0 && change->revision_body)
        result = journal_note_revision(journal, change->revision_body, NULL, error);
    return journal_end(journal, result, error);
}

int outbox_add(struct volume *volume, struct change *change, struct error *error)
{
    struct outbox *outbox = volume->outbox;
    struct change *superseded = find_superseded(outbox, change);
    if (superseded) {
        change->record.operation.expected = superseded->record.operation.expected;
        if (!change->record.operation.predecessor && change->record.operation.kind == FILE_PUT)
            change->record.operation.predecessor =
                mem_string(superseded->record.operation.predecessor);
        file_close(&change->source);
    }
    const int result = write_to_journal(outbox->journal, change, superseded, error);
    if (result < 0) {
        free_change(change);
        return result;
    }
    if (!outbox->changes.first && volume->traits.size_max)
        journal_set_machine(outbox->journal, volume->traits.machine, NULL);
    change->order = ++outbox->last_order;
    list_append(&outbox->changes, &change->link);
    pin(change);
    if (superseded) {
        free(change->source_path);
        change->source = superseded->source;
        change->source_path = mem_string(superseded->source_path);
        outbox->sources -= superseded->source >= 0;
        superseded->source = -1;
        superseded->record.row = 0;
        outbox_remove(volume, superseded);
    }
    outbox->sources += change->source >= 0;
    condition_signal(&outbox->work);
    return 0;
}

static void unpin_name(struct dentry *name)
{
    if (!name)
        return;
    tree_unpin(name);
    merge_settle_doubt(name);
}

void outbox_unpin(struct volume *volume, struct change *change)
{
    struct outbox *outbox = volume->outbox;
    struct file *file = change->node ? change->node->file : NULL;
    if (file && file->last_save == change)
        file->last_save = NULL;
    if (change->name && brings_node(change)) {
        change->name->moves--;
        change->name->arrived = tree_tick(&volume->tree);
    }
    unpin_name(change->name);
    unpin_name(change->from);
    tree_release(change->node);
    change->name = change->from = NULL;
    change->node = NULL;
    outbox->sources -= change->source >= 0;
    file_close(&change->source);
    outbox->parked -= change->refusal != 0;
    change->refusal = 0;
    if (change->recovered && !change->held && !change->record.collecting)
        outbox->recovering--;
    change->recovered = false;
}

void outbox_remove(struct volume *volume, struct change *change)
{
    struct outbox *outbox = volume->outbox;
    if (change->record.row)
        journal_remove(outbox->journal, &change->record, NULL);
    if (change->barrier)
        barrier_answer(change, EAGAIN);
    outbox_unpin(volume, change);
    journal_remove_body(outbox->journal, change->record.body);
    list_remove(change->record.collecting ? &outbox->collecting : &outbox->changes, &change->link);
    free_change(change);
    volume_advance(volume);
}

void outbox_hurry(struct volume *volume)
{
    if (!volume->outbox)
        return;
    volume->outbox->hurried = true;
    condition_signal(&volume->outbox->work);
    condition_signal(&volume->outbox->collectable);
}

void outbox_retry(struct volume *volume, bool may_wake)
{
    LIST_EACH (change, &volume->outbox->changes, struct change, link) {
        change->due = change->refusal;
        change->patient &= !may_wake;
    }
    uploader_sort(volume);
    outbox_hurry(volume);
}

size_t outbox_pending(const struct volume *volume)
{
    return volume->outbox ? volume->outbox->changes.count + volume->outbox->collecting.count : 0;
}

uint64_t outbox_last_order(const struct volume *volume)
{
    return volume->outbox->last_order;
}

bool outbox_is_sending(const struct volume *volume, uint64_t order)
{
    const struct outbox *outbox = volume->outbox;
    LIST_EACH (change, &outbox->changes, struct change, link)
        if (!change->held && (change->order <= order || change->recovered))
            return true;
    LIST_EACH (change, &outbox->collecting, struct change, link)
        if (change->order <= order)
            return true;
    return false;
}

int outbox_need_sent(const struct volume *volume, const struct node *node, uint64_t order,
                     const struct demand *demand)
{
    if (volume->reach == REACH_GONE || (node && node->file && node->file->given_up > demand->since))
        return -EIO;
    LIST_EACH (change, &volume->outbox->changes, struct change, link) {
        if (change->order > order)
            break;
        if (node && change->node == node && change->held)
            return -change->held;
        if (node ? change->node == node : !change->held)
            return reach_wait_for_outbox(volume, demand);
    }
    return 0;
}

const char *outbox_problem(const struct volume *volume)
{
    return volume->outbox && volume->outbox->parked ? volume->outbox->problem.text : NULL;
}

bool outbox_is_recovering(const struct volume *volume)
{
    return volume->outbox->recovering > 0;
}

bool outbox_is_stuck(const struct volume *volume)
{
    return volume->outbox->stuck;
}

bool outbox_holds_lock(const struct volume *volume)
{
    const struct lock_run *locks = &volume->outbox->locks;
    return locks->last && clock_ms() - locks->last_ms < LOCK_MS;
}

int outbox_refusal_at(const struct volume *volume, const struct dentry *name)
{
    if (volume->outbox->parked == 0)
        return 0;
    LIST_EACH (change, &volume->outbox->changes, struct change, link)
        if (change->name == name && change->held)
            return change->held;
    return 0;
}
