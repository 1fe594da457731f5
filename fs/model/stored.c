#include "fs/model/stored.h"

#include "core/base/path.h"
#include "fs/model/pending.h"
#include "fs/model/remote.h"

#include <string.h>
#include <xxhash.h>

/*
 * Where the sandbox has a directory, to free; NULL if it does not have it yet. That differs from
 * its path while it, or one above it, waits to be renamed.
 */
static char *remote_path(const struct node *directory, size_t depth)
{
    const struct dentry *name = directory->names;
    if (!name || depth > PATH_LENGTH_LIMIT / 2)
        return directory == directory->tree->root ? mem_string("") : NULL;
    for (const struct list_link *at = model_of(directory)->pending->changes.first;
         name->moves && at; at = at->next) {
        const struct change *change = CONTAINER_OF(at, struct change, link);
        if (change->node == directory && change->record.operation.kind == FILE_MKDIR)
            return NULL;
        if (change->node == directory && change->from) {
            name = change->from;
            break;
        }
    }
    char *above = remote_path(name->parent, depth + 1);
    char *path = above ? path_join(above, name->name) : NULL;
    free(above);
    return path;
}

static void pack_child(struct buf *out, const struct dentry *name)
{
    const struct file_entry *entry = &name->remote;
    pack_text(out, name->name);
    pack_text(out, entry->target ? entry->target : "");
    const uint64_t numbers[] = {entry->type,  entry->mode,  entry->links, entry->size,
                                entry->inode, entry->stamp, entry->coarse};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(out, numbers[i]);
    pack_signed(out, entry->mtime);
    pack_signed(out, entry->ctime);
}

static void unpack_child(struct unpack *in, struct files_child *child)
{
    struct file_entry *entry = &child->entry;
    child->name = unpack_text(in, PATH_NAME_LIMIT);
    entry->target = unpack_text(in, PATH_LENGTH_LIMIT);
    entry->type = (enum file_type)unpack_at_most(in, FILE_SPECIAL);
    entry->mode = (uint32_t)unpack_at_most(in, 07777);
    entry->links = (uint32_t)unpack_at_most(in, UINT32_MAX);
    entry->size = unpack_number(in);
    entry->inode = unpack_number(in);
    entry->stamp = unpack_number(in);
    entry->coarse = unpack_number(in);
    entry->mtime = unpack_signed(in);
    entry->ctime = unpack_signed(in);
    if (entry->type != FILE_SYMLINK) {
        free((char *)entry->target);
        entry->target = NULL;
    }
    in->failed |= path_check_name(child->name, strlen(child->name), NULL) < 0;
}

static void pack_directory(struct buf *out, const struct node *node, const char *path)
{
    size_t count = 0;
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory)
        count += name->remote.type != FILE_ABSENT;
    pack_text(out, path);
    pack_number(out, node->directory->digest);
    pack_number(out, count);
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory)
        if (name->remote.type != FILE_ABSENT)
            pack_child(out, name);
}

struct listed {
    const struct node *node;
    char *path;
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct listed *)left)->path, ((const struct listed *)right)->path);
}

void stored_pack(struct buf *out, const struct model *model)
{
    const struct node *root = model->tree.root;
    struct listed *all = NULL;
    size_t count = 0, capacity = 0;
    const struct dentry *name = NULL;
    do {
        const struct node *node = name ? name->node : root;
        char *path =
            node && node->directory && node->directory->listing ? remote_path(node, 0) : NULL;
        if (path) {
            all = mem_grow(all, &capacity, count + 1, sizeof *all);
            all[count++] = (struct listed){node, path};
        }
    } while ((name = tree_walk(root, name, true)));
    /* Each comes after those above it. */
    if (all)
        qsort(all, count, sizeof *all, compare_paths);
    for (size_t i = 0; i < count; i++) {
        if (out->length < STORED_BYTES && strlen(all[i].path) <= PATH_LENGTH_LIMIT)
            pack_directory(out, all[i].node, all[i].path);
        free(all[i].path);
    }
    free(all);
    const uint64_t checksum = XXH3_64bits(out->data, out->length);
    buf_append(out, &checksum, sizeof checksum);
}

static void unpack_directory(struct model *model, struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    struct files_listing listing = {.path = path, .digest = unpack_number(in)};
    listing.count = unpack_at_most(in, in->left);
    struct files_child *children = mem_alloc(listing.count + 1, sizeof *children);
    for (size_t i = 0; i < listing.count; i++)
        unpack_child(in, &children[i]);
    listing.children = children;
    if (!in->failed)
        remote_take_stored(model, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        free((char *)children[i].name);
        free((char *)children[i].entry.target);
    }
    free(children);
    free(path);
}

void stored_unpack(struct model *model, const struct buf *packed)
{
    uint64_t checksum = 0;
    if (packed->length < sizeof checksum)
        return;
    struct unpack in = unpack_start(packed->data, packed->length - sizeof checksum);
    memcpy(&checksum, in.at + in.left, sizeof checksum);
    in.failed = checksum != XXH3_64bits(in.at, in.left);
    while (in.left > 0 && !in.failed)
        unpack_directory(model, &in);
}
