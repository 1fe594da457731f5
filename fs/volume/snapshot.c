#include "fs/volume/snapshot.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "fs/volume/merge.h"
#include "fs/volume/outbox.h"

#include <string.h>
#include <unistd.h>

enum { SNAPSHOT_BYTES = 16 << 20, READ_LIMIT = 4 * SNAPSHOT_BYTES };

/* The format's version is in the name. */
static char *snapshot_path(const struct volume *volume)
{
    char *folder = NULL;
    if (sandbox_directory(volume->sandbox, PLACE_CACHE, &folder, NULL) < 0)
        return NULL;
    char *path = path_join(folder, "listings-1");
    free(folder);
    return path;
}

static void pack_child(struct buf *out, const struct dentry *name)
{
    const struct node *node = name->node;
    pack_text(out, name->name);
    pack_text(out, node->target ? node->target : "");
    const uint64_t numbers[] = {node->type, node->mode,  node->links,
                                node->size, node->inode, node->stamp};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(out, numbers[i]);
    pack_signed(out, node->mtime);
    pack_signed(out, node->ctime);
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
    entry->mtime = unpack_signed(in);
    entry->ctime = unpack_signed(in);
    if (entry->type != FILE_SYMLINK) {
        free((char *)entry->target);
        entry->target = NULL;
    }
    in->failed |= path_check_name(child->name, strlen(child->name), NULL) < 0;
}

static void pack_directory(struct buf *out, const struct node *node)
{
    if (!node || !node->directory || !node->directory->listed || out->length > SNAPSHOT_BYTES)
        return;
    char *path = tree_path(node);
    size_t count = 0;
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory)
        count += name->node != NULL;
    pack_text(out, path);
    pack_number(out, node->directory->digest);
    pack_number(out, count);
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory)
        if (name->node)
            pack_child(out, name);
    free(path);
}

void snapshot_save(const struct volume *volume)
{
    const struct node *root = volume->tree.root;
    if (outbox_pending(volume) || volume->revisions.first || volume->reach == REACH_GONE ||
        !root->directory->listed)
        return;
    struct buf out = {0};
    pack_directory(&out, root);
    for (const struct dentry *name = NULL; (name = tree_walk(root, name, true));)
        pack_directory(&out, name->node);
    char *path = snapshot_path(volume);
    if (path)
        file_replace(path, out.data, out.length, NULL);
    free(path);
    buf_free(&out);
}

static void load_directory(struct volume *volume, struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    struct files_listing listing = {.path = path, .digest = unpack_number(in)};
    listing.count = unpack_at_most(in, SMALLER(in->left, (size_t)FILES_DIRECTORY_MAX));
    struct files_child *children = mem_alloc(listing.count + 1, sizeof *children);
    for (size_t i = 0; i < listing.count; i++)
        unpack_child(in, &children[i]);
    listing.children = children;
    struct node *node = tree_resolve(&volume->tree, path, UINT64_MAX);
    if (!in->failed && node && node->directory) {
        merge_listing(node, &listing, 0, 0);
        node->directory->checked_ms = 0;
        node->directory->answered = 0;
        node->directory->remembered = true;
    }
    for (size_t i = 0; i < listing.count; i++) {
        free((char *)children[i].name);
        free((char *)children[i].entry.target);
    }
    free(children);
    free(path);
}

void snapshot_load(struct volume *volume)
{
    char *path = snapshot_path(volume);
    struct buf saved = {0};
    if (path && !outbox_pending(volume) && file_read(path, READ_LIMIT, &saved, NULL) == 0) {
        struct unpack in = unpack_start(saved.data, saved.length);
        while (in.left > 0 && !in.failed)
            load_directory(volume, &in);
    }
    if (path)
        unlink(path);
    buf_free(&saved);
    free(path);
}
