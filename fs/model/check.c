#include "fs/model/check.h"

#include "fs/model/pending.h"
#include "fs/model/view.h"

/* A name has one file, and that file knows the name. */
static const char *check_identity(const struct dentry *name)
{
    const struct node *node = name->node;
    size_t found = 0, names = 0;
    for (const struct dentry *other = node->names; other; other = other->next_name, names++) {
        if (other->node != node)
            return "one of its file's names has another file";
        found += other == name;
    }
    if (found != 1)
        return "its file does not have this name once";
    return node->directory && names > 1 ? "a directory has two names" : NULL;
}

static bool holds_local_work(const struct node *directory)
{
    LIST_EACH (name, &directory->directory->children, struct dentry, in_directory)
        if (name->node || name->claims)
            return true;
    return false;
}

/* Where nothing is pending, the view is the sandbox's last word. */
static const char *check_followed(const struct dentry *name)
{
    const struct node *node = name->node;
    const struct file_entry *remote = &name->remote;
    if (name->news)
        return node && node->directory && holds_local_work(node) ? NULL
                                                                 : "it has news, and is free";
    if ((node ? node->type : FILE_ABSENT) != remote->type)
        return "it shows another type than the sandbox has";
    if (node && !name->placed)
        return "it is free, and is not in the sandbox";
    const bool is_alone = node && !node->directory && node->heard <= name->heard &&
                          !node->names->next_name && node->links <= 1;
    if (is_alone && node->size != remote->size)
        return "it shows another size than the sandbox has";
    /* Without an inode, the mode may have come later through a link that has gone since. */
    return is_alone && remote->inode && name->source != REPORT_INFERRED &&
                   (node->mode & 0777) != (remote->mode & 0777)
               ? "it shows another mode than the sandbox has"
               : NULL;
}

static const char *check_change(const struct change *change)
{
    const struct record *record = &change->record;
    if (!change->name->claims || (change->from && !change->from->claims) ||
        (change->node && !change->node->claims))
        return "it has no claim on what it changes";
    if (record_has_data(record) && record->operation.size > 0 && !record->body)
        return "it has lost its body";
    if (record->may_merge && !record->base)
        return "it may be merged, and has not pinned its base";
    return change->state >= CHANGE_PARKED && !change->refusal ? "it is parked without a refusal"
                                                              : NULL;
}

static char *check_pending(const struct pending *pending, size_t claims)
{
    size_t parked = 0, recovered = 0, claimed = 0;
    LIST_EACH (change, &pending->changes, struct change, link) {
        const char *fault = check_change(change);
        if (fault)
            return mem_format("the change of %s: %s", change->record.operation.path, fault);
        parked += change->refusal != 0;
        recovered += change->recovered && !change->held;
        claimed += !tree_is_removed(change->name->parent);
        claimed += change->from && !tree_is_removed(change->from->parent);
    }
    if (parked != pending->parked || recovered != pending->recovered)
        return mem_string("the pending changes are miscounted");
    return claimed != claims ? mem_string("a name is claimed by no pending change") : NULL;
}

char *check_model(const struct model *model)
{
    size_t claims = 0;
    for (const struct dentry *name = NULL; (name = tree_walk(model->tree.root, name, true));) {
        const char *fault = name->node ? check_identity(name) : NULL;
        if (!fault && !view_is_held(name))
            fault = check_followed(name);
        claims += name->claims;
        if (fault) {
            char *path = tree_name_path(name), *text = mem_format("%s: %s", path, fault);
            free(path);
            return text;
        }
    }
    return check_pending(model->pending, claims);
}
