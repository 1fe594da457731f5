#include "fs/volume/room.h"

#include "core/base/text.h"
#include "fs/volume/seen.h"
#include "fs/volume/survey.h"

static bool is_idle(const struct dentry *name)
{
    return !name->pins && (!name->node || (!name->node->lookups && !name->node->directory &&
                                           !name->node->holds && !name->node->names->next_name));
}

/* Forgets the content of directories that hold only files which nobody is using. */
static void forget_unused(struct volume *volume)
{
    struct node *root = volume->tree.root;
    for (struct dentry *name = NULL; (name = tree_walk(root, name, true));) {
        struct directory *directory = name->node ? name->node->directory : NULL;
        bool idle = directory && directory->listed && !name->node->lookups && !name->pins;
        for (struct dentry *child = NULL; idle && (child = tree_walk(name->node, child, false));)
            idle = is_idle(child);
        if (!idle)
            continue;
        seen_note_departure(name);
        LIST_EACH (child, &directory->children, struct dentry, in_directory) {
            child->touched = 0;
            if (child->node)
                tree_unbind(child);
        }
        directory->listed = false;
        directory->era = directory->digest = 0;
    }
}

static size_t added_weight(const struct node *directory, const struct files_child *child)
{
    const struct node *known = tree_child(directory, child->name);
    const bool is_same = known && text_equals(known->target, child->entry.target);
    return is_same || child->entry.type == FILE_ABSENT
               ? 0
               : tree_weight_of(child->name, child->entry.target);
}

bool room_make(struct node *node, const struct files_child *children, size_t count)
{
    size_t added = 0;
    for (size_t i = 0; i < count; i++)
        added += added_weight(node, &children[i]);
    if (node->tree->weight + added <= ROOM_WEIGHT_LIMIT || added == 0)
        return true;
    if (!node->directory->listed && node->lookups > 0) {
        forget_unused(volume_of(node));
        survey_tidy(volume_of(node));
    }
    return node->tree->weight + added <= ROOM_WEIGHT_LIMIT;
}
