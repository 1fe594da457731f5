#include "fs/model/vacated.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/model/base.h"
#include "fs/model/edit_internal.h"

#define VACATED_FOR (5 * FILE_SECOND)

static void forget_vacated(struct model *model)
{
    tree_release(model->vacated);
    free(model->vacated_path);
    model->vacated = NULL;
    model->vacated_path = NULL;
}

bool vacated_compare(const struct dentry *name, struct node *successor, const struct author *author)
{
    struct model *model = model_of(name->parent);
    struct node *old = model->vacated;
    if (!old || !text_equals(name->name, path_name(model->vacated_path)))
        return false;
    char *path = tree_name_path(name);
    const bool is_vacated = text_equals(path, model->vacated_path) && old->names &&
                            old != successor && !tree_revision(old) &&
                            model_now(model) - model->vacated_time < VACATED_FOR;
    if (is_vacated) {
        struct change *change = edit_prepare(FILE_COMPARE, old->names, old);
        change->record.operation.other = mem_string(path);
        const struct base base = base_for(old->names, author->program, BASE_TO_DELETE);
        base_apply(old->names, &base, &change->record);
        struct file *file = successor->file;
        if (pending_add(change, author) == 0 && file && file->made_here && !file->backup_path)
            file->backup_path = tree_path(old);
        forget_vacated(model);
    }
    free(path);
    return is_vacated;
}

void vacated_note(const struct dentry *from)
{
    struct model *model = model_of(from->node);
    if (from->node->type != FILE_REGULAR || text_ends_with(from->name, ".lock") ||
        !history_known(history_at(from)))
        return;
    forget_vacated(model);
    model->vacated = tree_hold(from->node);
    model->vacated_path = tree_name_path(from);
    model->vacated_time = model_now(model);
}
