#include "fs/model/pending.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/model/history.h"
#include "fs/model/view.h"

#include <assert.h>
#include <string.h>

struct pending *pending_new(uint64_t journal)
{
    struct pending *pending = MEM_NEW(struct pending);
    pending->journal = journal;
    return pending;
}

static void free_change(struct change *change)
{
    record_free(&change->record);
    free(change);
}

void pending_free(struct pending *pending)
{
    LIST_EACH (change, &pending->changes, struct change, link)
        free_change(change);
    LIST_EACH (change, &pending->collecting, struct change, link)
        free_change(change);
    free(pending);
}

struct change *pending_prepare(enum file_operation_kind kind, struct dentry *name,
                               struct node *node)
{
    struct change *change = MEM_NEW(struct change);
    change->name = name;
    change->node = node;
    change->record.operation = (struct file_operation){
        .kind = kind,
        .path = tree_name_path(name),
        .mode = node ? node->mode : 0,
        .mtime = node ? node->mtime : 0,
    };
    if (node && kind != FILE_UNLINK && kind != FILE_RMDIR) {
        change->record.entry = tree_entry(node);
        change->record.entry.target = NULL;
    }
    return change;
}

static bool brings_node(const struct change *change)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    return kind == FILE_RENAME || kind == FILE_MKDIR || kind == FILE_LINK || change->from;
}

void pending_attach(struct model *model, struct change *change)
{
    struct pending *pending = model->pending;
    change->order = tree_tick(&model->tree);
    if (change->record.stage == RECORD_TO_COLLECT) {
        list_append(&pending->collecting, &change->link);
        return;
    }
    list_append(&pending->changes, &change->link);
    pending->recovered += change->recovered;
    tree_claim(change->name);
    change->name->moves += brings_node(change);
    if (change->from)
        tree_claim(change->from);
    if (change->node)
        view_claim(change->node);
    if (change->node && record_has_data(&change->record))
        list_append(&tree_file(change->node)->writes, &change->in_file);
}

void pending_renumber(struct model *model, struct change *change)
{
    change->record.journal = model->pending->journal;
    change->record.operation.number = ++model->pending->last_number;
    change->in_doubt = false;
}

/* The save that this change makes pointless, if order allows leaving that out. */
static struct change *find_superseded(const struct pending *pending, const struct change *change)
{
    const struct file_operation *operation = &change->record.operation;
    const struct node *node = change->node;
    struct change *earlier =
        node && node->file ? LIST_ITEM(node->file->writes.last, struct change, in_file) : NULL;
    if (!earlier || earlier->record.operation.kind != FILE_PUT || earlier->from ||
        operation->is_ranged || !text_equals(earlier->record.operation.path, operation->path) ||
        !version_matches(&earlier->record.saved, &operation->expected))
        return NULL;
    const bool is_last_use = !node->names->next_name && !node->file->opens;
    if (operation->kind != FILE_PUT && !(operation->kind == FILE_UNLINK && is_last_use))
        return NULL;
    const bool is_large = earlier->record.operation.size >= model_of(node)->host->large_size;
    if ((earlier->state == CHANGE_SENDING || earlier->in_doubt) && !is_large)
        return NULL;
    const bool is_last = &earlier->link == pending->changes.last;
    return is_last || (node->claims == 1 && (earlier->held || is_large)) ? earlier : NULL;
}

/* The bases change places, so that the needless one goes with the earlier record. */
static void inherit(struct record *later, struct record *earlier)
{
    const uint64_t base = later->base;
    later->base = earlier->base;
    earlier->base = base;
    later->may_merge &= earlier->may_merge;
    later->operation.expected = earlier->operation.expected;
    later->operation.manner = SMALLER(later->operation.manner, earlier->operation.manner);
    if (!later->operation.predecessor && later->operation.kind == FILE_PUT)
        later->operation.predecessor = mem_string(earlier->operation.predecessor);
}

void pending_inherit(struct model *model, struct change *later, struct change *earlier)
{
    inherit(&later->record, &earlier->record);
    model->host->write_change(model, later, earlier, true);
}

static int write_over(struct model *model, struct change *change, struct change *earlier)
{
    const bool is_gone = earlier && earlier->state != CHANGE_SENDING && !earlier->in_doubt;
    const struct record before = earlier ? earlier->record : (struct record){0};
    const uint64_t base = change->record.base;
    if (is_gone)
        inherit(&change->record, &earlier->record);
    else if (earlier)
        earlier->record.stage = RECORD_TO_WITHDRAW;
    const int result = model->host->write_change(model, change, earlier, is_gone);
    if (result < 0 && earlier) {
        earlier->record = before;
        change->record.base = base;
    }
    return result;
}

static void leave_writes(struct change *change)
{
    struct file *file = change->node ? change->node->file : NULL;
    if (file && list_holds(&file->writes, &change->in_file)) {
        list_remove(&file->writes, &change->in_file);
        file->edited = tree_tick(change->node->tree);
    }
}

int pending_add(struct change *change, const struct author *author)
{
    struct model *model = model_of(change->name->parent);
    const struct file_operation *operation = &change->record.operation;
    const bool fits = strlen(operation->path) <= PATH_LENGTH_LIMIT &&
                      (!operation->other || strlen(operation->other) <= PATH_LENGTH_LIMIT);
    struct change *earlier = find_superseded(model->pending, change);
    change->session = author ? author->session : 0;
    pending_renumber(model, change);
    const int result = fits ? write_over(model, change, earlier) : -ENAMETOOLONG;
    if (result < 0) {
        model->host->remove_body(model, change->record.base);
        free_change(change);
        return result;
    }
    pending_attach(model, change);
    model->pending->any_urgent |= change->urgent;
    const bool is_withdrawn = earlier && earlier->record.stage == RECORD_TO_WITHDRAW;
    if (is_withdrawn)
        leave_writes(earlier);
    else if (earlier)
        pending_remove(model, earlier);
    model->host->work(model, is_withdrawn ? earlier : NULL);
    return 0;
}

static void release_name(struct dentry *name)
{
    if (!name)
        return;
    assert(name->claims > 0);
    tree_unclaim(name);
    view_resume(name);
}

void pending_release(struct model *model, struct change *change)
{
    struct pending *pending = model->pending;
    if (!change->name)
        return;
    if (change->barrier) {
        change->barrier->change = NULL;
        change->barrier->refusal = EAGAIN;
    }
    pending->parked -= change->refusal != 0;
    pending->recovered -= change->recovered && !change->held;
    leave_writes(change);
    if (brings_node(change)) {
        change->name->moves--;
        change->name->arrived = tree_tick(&model->tree);
    }
    list_remove(&pending->changes, &change->link);
    /* The node goes last, so that it has all its names' news at once. */
    release_name(change->from);
    release_name(change->name);
    view_release(change->node);
    change->name = change->from = NULL;
    change->node = NULL;
    change->barrier = NULL;
    change->refusal = change->held = 0;
}

void pending_remove(struct model *model, struct change *change)
{
    if (change->name)
        pending_release(model, change);
    else
        list_remove(&model->pending->collecting, &change->link);
    model->host->remove_change(model, change);
    free_change(change);
}

size_t pending_count(const struct model *model)
{
    return model->pending->changes.count + model->pending->collecting.count;
}

uint64_t pending_floor(const struct model *model, uint64_t journal)
{
    const struct list *const lists[] = {&model->pending->changes, &model->pending->collecting};
    uint64_t floor = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        LIST_EACH (change, lists[i], struct change, link)
            if (change->record.journal == journal)
                floor = SMALLER(floor, change->record.operation.number);
    return floor;
}

bool pending_is_sending(const struct model *model, uint64_t order)
{
    LIST_EACH (change, &model->pending->changes, struct change, link)
        if (!change->held && (change->order <= order || change->recovered))
            return true;
    LIST_EACH (change, &model->pending->collecting, struct change, link)
        if (change->order <= order || change->recovered)
            return true;
    return false;
}

const struct change *pending_first(const struct model *model, const struct node *node,
                                   uint64_t order)
{
    if (node && node->claims == 0)
        return NULL;
    LIST_EACH (change, &model->pending->changes, struct change, link)
        if (change->order <= order && (node ? change->node == node : !change->held))
            return change;
    return NULL;
}

int pending_refusal_at(const struct model *model, const struct dentry *name)
{
    if (model->pending->parked == 0)
        return 0;
    LIST_EACH (change, &model->pending->changes, struct change, link)
        if (change->name == name && change->held)
            return change->held;
    return 0;
}

struct change *pending_last_save(const struct node *node)
{
    for (struct list_link *at = node->file ? node->file->writes.last : NULL; at;
         at = at->previous) {
        struct change *write = CONTAINER_OF(at, struct change, in_file);
        if (write->record.operation.kind == FILE_PUT && !write->record.operation.is_ranged)
            return write;
    }
    return NULL;
}
