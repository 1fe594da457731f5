#include "fs/volume/comeback.h"

#include "core/base/path.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"

void comeback_note_loss(const struct dentry *name)
{
    struct file *file = name->node->file;
    if (file->writers == 0 || name->node->names->next_name)
        return;
    free(file->lost_path);
    file->lost_path = tree_name_path(name);
}

static struct node *former_parent(const struct node *node)
{
    char *path = path_parent(node->file->lost_path);
    const char *rest = NULL;
    struct node *found = tree_descend(node->tree, path, &rest);
    const bool is_there = !*rest && found->directory && found->directory->listed;
    free(path);
    return is_there ? found : NULL;
}

bool comeback_is_barred(const struct node *node)
{
    if (!node->file->lost_path)
        return false;
    const struct node *parent = former_parent(node);
    if (!parent)
        return true;
    const struct node *heir = tree_child(parent, path_name(node->file->lost_path));
    return heir && (heir->type != FILE_REGULAR ||
                    (heir->file && (heir->file->writers || heir->file->revision)));
}

void comeback_take_name(struct node *node)
{
    struct file *file = node->file;
    if (!file->lost_path)
        return;
    struct dentry *name = tree_claim(former_parent(node), path_name(file->lost_path));
    const bool placed = name->node && name->placed;
    if (name->node) {
        content_secure(name->node);
        volume_stale(name->node);
        tree_unbind(name);
    }
    tree_bind(name, node);
    name->placed = placed;
    edit_touch_parent(name);
    volume_stale(name->parent);
    volume_stale(node);
    free(file->lost_path);
    file->lost_path = NULL;
}
