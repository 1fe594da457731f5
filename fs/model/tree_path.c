/* The part of tree.h that goes from names to paths, and back. */
#include "core/base/map.h"
#include "core/base/path.h"
#include "fs/model/tree.h"

#include <string.h>

struct node *tree_parent(const struct node *node)
{
    return node->names ? node->names->parent : NULL;
}

size_t tree_depth(const struct node *node)
{
    size_t depth = 0;
    while ((node = tree_parent(node)))
        depth++;
    return depth;
}

char *tree_name_path(const struct dentry *name)
{
    size_t size = 0;
    for (const struct dentry *at = name; at; at = at->parent->names)
        size += strlen(at->name) + 1;
    char *path = mem_alloc(size + 1, 1);
    for (const struct dentry *at = name; at; at = at->parent->names) {
        const size_t length = strlen(at->name);
        size -= length + 1;
        memcpy(path + size, at->name, length);
        if (size > 0)
            path[size - 1] = '/';
    }
    return path;
}

char *tree_path(const struct node *node)
{
    return tree_name_path(node->names);
}

struct node *tree_descend(const struct tree *tree, const char *path, const char **rest)
{
    struct node *node = tree->root;
    while (*path && node->directory) {
        const size_t length = strcspn(path, "/");
        const struct dentry *name = map_get(node->directory->by_name, path, length);
        if (!name || !name->node)
            break;
        node = name->node;
        path += length + (path[length] == '/');
    }
    *rest = path;
    return node;
}

struct dentry *tree_lookup(const struct tree *tree, const char *path)
{
    char *above = path_parent(path);
    const char *rest = NULL;
    const struct node *parent = tree_descend(tree, above, &rest);
    struct dentry *name = !*rest && parent->directory ? tree_find(parent, path_name(path)) : NULL;
    free(above);
    return name && name->node ? name : NULL;
}

const struct dentry *tree_moving_name(const struct node *node)
{
    const struct dentry *name = node->names;
    while (name && !name->moves)
        name = name->parent->names;
    return name;
}

struct node *tree_resolve(const struct tree *tree, const char *path, uint64_t asked)
{
    const char *rest = NULL;
    struct node *node = tree_descend(tree, path, &rest);
    for (const struct dentry *name = node->names; name; name = name->parent->names)
        if (name->moves || name->arrived > asked)
            return NULL;
    return *rest ? NULL : node;
}
