#include "fs/model/tree.h"

#include "core/base/map.h"

#include <string.h>
#include <xxhash.h>

enum { SLOT_SHIFT = 48, NAME_WEIGHT = 400 };

/* Numbers with this bit are made up; those below it are the sandbox's own. */
#define MADE_UP (UINT64_C(1) << (SLOT_SHIFT - 1))

uint64_t tree_tick(struct tree *tree)
{
    return ++tree->clock;
}

static struct node *node_numbered(const struct tree *tree, uint64_t number)
{
    return map_get(tree->by_number, &number, sizeof number);
}

struct node *tree_node_by_inode(const struct tree *tree, uint64_t inode, const struct node *except)
{
    struct node *const found[] = {map_get(tree->by_inode, &inode, sizeof inode),
                                  node_numbered(tree, tree->number_base | inode)};
    for (size_t i = 0; inode && i < COUNT_OF(found); i++)
        if (found[i] && found[i] != except && found[i]->names && found[i]->inode == inode)
            return found[i];
    return NULL;
}

void tree_set_inode(struct node *node, uint64_t inode)
{
    struct tree *tree = node->tree;
    if (map_get(tree->by_inode, &node->inode, sizeof inode) == node)
        map_remove(tree->by_inode, &node->inode, sizeof inode);
    node->inode = inode;
    if (inode && node->type == FILE_REGULAR && node->number != (tree->number_base | inode))
        map_put(tree->by_inode, &inode, sizeof inode, node);
}

static bool inode_is_free(const struct tree *tree, uint64_t inode)
{
    return inode && inode < MADE_UP && !node_numbered(tree, tree->number_base | inode);
}

static void give_number(struct node *node, uint64_t number)
{
    node->number = number;
    map_put(node->tree->by_number, &number, sizeof number, node);
}

/*
 * git compares inode numbers with its index. The sandbox's own make an index written there hold
 * here, and one made from the name is at least the same at the next mount.
 */
static uint64_t choose_number(const struct dentry *name, uint64_t inode)
{
    const struct tree *tree = name->parent->tree;
    if (inode_is_free(tree, inode))
        return tree->number_base | inode;
    uint64_t hash = name->parent->number - tree->number_base;
    for (;;) {
        hash = XXH3_64bits_withSeed(name->name, strlen(name->name), hash);
        const uint64_t number = tree->number_base | MADE_UP | (hash & (MADE_UP - 1));
        if (!node_numbered(tree, number))
            return number;
    }
}

void tree_renumber(struct node *node, uint64_t inode)
{
    if (inode_is_free(node->tree, inode)) {
        map_remove(node->tree->by_number, &node->number, sizeof node->number);
        give_number(node, node->tree->number_base | inode);
    }
    tree_set_inode(node, inode);
}

static struct node *new_node(struct tree *tree, enum file_type type, uint64_t number)
{
    struct node *node = MEM_NEW(struct node);
    node->tree = tree;
    node->type = type;
    node->links = 1;
    if (type == FILE_DIRECTORY) {
        node->directory = MEM_NEW(struct directory);
        node->directory->by_name = map_new();
        node->directory->last_cookie = 2; /* "." and ".." */
    }
    give_number(node, number);
    return node;
}

struct node *tree_create(struct dentry *name, enum file_type type, uint64_t inode)
{
    struct node *node = new_node(name->parent->tree, type, choose_number(name, inode));
    tree_set_inode(node, inode);
    tree_bind(name, node);
    return node;
}

void tree_init(struct tree *tree, uint32_t slot, void (*release)(struct node *node))
{
    *tree = (struct tree){
        .by_number = map_new(),
        .by_inode = map_new(),
        .number_base = (uint64_t)slot << SLOT_SHIFT,
        .release = release,
    };
    tree->root = tree_hold(new_node(tree, FILE_DIRECTORY, tree->number_base | MADE_UP));
    tree->root->mode = 0755;
}

size_t tree_weight_of(const char *name, const char *target)
{
    return NAME_WEIGHT + 2 * strlen(name) + (target ? 2 * strlen(target) : 0);
}

void tree_set_target(struct node *node, const char *target)
{
    node->tree->weight -= node->target ? 2 * strlen(node->target) : 0;
    node->tree->weight += target ? 2 * strlen(target) : 0;
    free(node->target);
    node->target = mem_string(target);
}

void tree_set_remote(struct dentry *name, const struct file_entry *entry)
{
    char *target = mem_string(entry->target);
    free((char *)name->remote.target);
    name->remote = *entry;
    name->remote.target = target;
}

struct file *tree_file(struct node *node)
{
    if (!node->file) {
        node->file = MEM_NEW(struct file);
        node->file->generation = 1;
    }
    return node->file;
}

struct revision *tree_revision(const struct node *node)
{
    return node && node->file ? node->file->revision : NULL;
}

struct file_entry tree_entry(const struct node *node)
{
    return (struct file_entry){
        .type = node->type,
        .mode = node->mode,
        .links = node->links,
        .size = node->size,
        .mtime = node->mtime,
        .ctime = node->ctime,
        .inode = node->inode,
        .stamp = node->stamp,
        .target = node->target,
    };
}

static void free_dentry(void *value)
{
    struct dentry *name = value;
    free((char *)name->remote.target);
    free(name);
}

static void free_node(void *value)
{
    struct node *node = value;
    if ((node->file || node->directory) && node->tree->release)
        node->tree->release(node);
    if (node->file) {
        free(node->file->revision);
        free(node->file->lost_path);
        free(node->file->backup_path);
        free(node->file);
    }
    if (node->directory)
        map_free(node->directory->by_name, free_dentry);
    free(node->directory);
    tree_set_target(node, NULL);
    free(node);
}

void tree_free(struct tree *tree)
{
    map_free(tree->by_inode, NULL);
    map_free(tree->by_number, free_node);
}

static void collect(struct node *node)
{
    if (node->names || node->holds || node->lookups)
        return;
    map_remove(node->tree->by_number, &node->number, sizeof node->number);
    tree_set_inode(node, 0);
    free_node(node);
}

struct node *tree_hold(struct node *node)
{
    if (node)
        node->holds++;
    return node;
}

void tree_release(struct node *node)
{
    if (!node)
        return;
    node->holds--;
    collect(node);
}

void tree_forget(struct node *node, uint64_t lookups)
{
    node->lookups -= SMALLER(lookups, node->lookups);
    collect(node);
}

bool tree_is_removed(const struct node *node)
{
    return !node->names && node != node->tree->root;
}

struct dentry *tree_find(const struct node *directory, const char *name)
{
    return map_get_text(directory->directory->by_name, name);
}

struct node *tree_child(const struct node *directory, const char *name)
{
    const struct dentry *found = tree_find(directory, name);
    return found ? found->node : NULL;
}

/* Keeps the list of tombstones to those that nothing claims. */
static void file_tombstone(struct dentry *name)
{
    struct list *tombstones = &name->parent->tree->tombstones;
    if (list_holds(tombstones, &name->in_tombstones))
        list_remove(tombstones, &name->in_tombstones);
    if (!name->node && !name->claims)
        list_append(tombstones, &name->in_tombstones);
}

struct dentry *tree_name(struct node *directory, const char *name)
{
    struct dentry *found = tree_find(directory, name);
    if (found)
        return found;
    const size_t size = strlen(name) + 1;
    found = mem_alloc(1, sizeof *found + size);
    memcpy(found->name, name, size);
    found->parent = tree_hold(directory);
    found->cookie = ++directory->directory->last_cookie;
    map_put_text(directory->directory->by_name, name, found);
    list_append(&directory->directory->children, &found->in_directory);
    directory->tree->weight += tree_weight_of(name, NULL);
    file_tombstone(found);
    return found;
}

void tree_bind(struct dentry *name, struct node *node)
{
    struct dentry **last = &node->names;
    while (*last)
        last = &(*last)->next_name;
    *last = name;
    name->node = node;
    file_tombstone(name);
}

static void leave_names(struct dentry *name)
{
    for (struct dentry **at = &name->node->names; *at; at = &(*at)->next_name) {
        if (*at == name) {
            *at = name->next_name;
            break;
        }
    }
    name->next_name = NULL;
}

void tree_put_last(struct dentry *name)
{
    leave_names(name);
    tree_bind(name, name->node);
}

void tree_unbind(struct dentry *name)
{
    struct node *node = name->node;
    leave_names(name);
    name->node = NULL;
    name->placed = false;
    file_tombstone(name);
    collect(node);
}

void tree_claim(struct dentry *name)
{
    name->claims++;
    file_tombstone(name);
}

void tree_unclaim(struct dentry *name)
{
    name->claims--;
    file_tombstone(name);
}

void tree_sweep(struct tree *tree, uint64_t order)
{
    while (tree->tombstones.first) {
        struct dentry *name = CONTAINER_OF(tree->tombstones.first, struct dentry, in_tombstones);
        if (name->heard >= order)
            return;
        struct directory *directory = name->parent->directory;
        if (directory->cursor == name)
            directory->cursor = LIST_ITEM(name->in_directory.previous, struct dentry, in_directory);
        list_shift(&tree->tombstones);
        list_remove(&directory->children, &name->in_directory);
        map_remove_text(directory->by_name, name->name);
        tree->weight -= tree_weight_of(name->name, NULL);
        tree_release(name->parent);
        free_dentry(name);
    }
}

static struct dentry *first_child(const struct node *directory)
{
    return LIST_ITEM(directory->directory->children.first, struct dentry, in_directory);
}

struct dentry *tree_next_sibling(const struct dentry *name)
{
    return LIST_ITEM(name->in_directory.next, struct dentry, in_directory);
}

struct dentry **tree_names(const struct node *node, size_t *count)
{
    size_t capacity = 1;
    struct dentry **names = mem_alloc(capacity, sizeof(void *));
    *count = 0;
    for (struct dentry *name = node->names; name; name = name->next_name) {
        names = mem_grow(names, &capacity, *count + 1, sizeof(void *));
        names[(*count)++] = name;
    }
    return names;
}

struct dentry **tree_names_below(const struct node *top, bool into_moving, size_t *count)
{
    size_t capacity = 1;
    struct dentry **names = mem_alloc(capacity, sizeof(void *));
    *count = 0;
    for (struct dentry *name = NULL;
         (name = tree_walk(top, name, into_moving || !name || !name->moves));) {
        names = mem_grow(names, &capacity, *count + 1, sizeof(void *));
        names[(*count)++] = name;
    }
    return names;
}

bool tree_is_empty(const struct node *directory)
{
    const struct dentry *name = first_child(directory);
    while (name && !name->node)
        name = tree_next_sibling(name);
    return !name;
}

bool tree_contains(const struct node *directory, const struct node *node)
{
    while (node && node != directory)
        node = tree_parent(node);
    return node;
}

struct dentry *tree_after_cookie(struct node *directory, uint64_t cookie)
{
    struct dentry *name = directory->directory->cursor;
    if (!name || cookie <= 2)
        name = first_child(directory);
    while (name && name->cookie > cookie && name->in_directory.previous)
        name = CONTAINER_OF(name->in_directory.previous, struct dentry, in_directory);
    while (name && name->cookie <= cookie)
        name = tree_next_sibling(name);
    if (name)
        directory->directory->cursor = name;
    return name;
}

struct dentry *tree_walk(const struct node *top, const struct dentry *name, bool descend)
{
    if (!name)
        return first_child(top);
    if (descend && name->node && name->node->directory && first_child(name->node))
        return first_child(name->node);
    while (name && !name->in_directory.next)
        name = name->parent == top ? NULL : name->parent->names;
    return name ? tree_next_sibling(name) : NULL;
}

void tree_unbind_below(struct node *top)
{
    size_t count = 0;
    struct dentry **names = tree_names_below(top, true, &count);
    while (count-- > 0)
        if (names[count]->node)
            tree_unbind(names[count]);
    free(names);
}

void tree_clear(struct tree *tree)
{
    tree_unbind_below(tree->root);
    tree_sweep(tree, UINT64_MAX);
}
