#include "fs/volume/seen.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/files/digest.h"
#include "fs/volume/content.h"

enum { DEPARTED_LIMIT = 100000 };

static struct file_expectation by_times(const struct node *node)
{
    return (struct file_expectation){
        .kind = EXPECT_TIMES, .size = node->size, .mtime = node->mtime};
}

static struct file_expectation describe(const struct node *node, int fd)
{
    if (node->size > FILE_DIGEST_SIZE_MAX || node->file->partial)
        return by_times(node);
    uint8_t *bytes = mem_resize(NULL, node->size + 1, 1);
    const bool whole = node->size == 0 || file_read_at(fd, bytes, node->size, 0, NULL) == 0;
    const struct file_expectation found =
        whole ? digest_expectation(bytes, node->size) : by_times(node);
    free(bytes);
    return found;
}

void seen_note(struct node *node, int fd, bool ours)
{
    struct file *file = content_file(node);
    if (file->seen_is_current && !ours)
        return;
    const struct file_expectation before = file->seen;
    file->seen = describe(node, fd);
    file->seen.ours =
        ours || (before.ours && before.kind == file->seen.kind && before.size == file->seen.size &&
                 before.hash == file->seen.hash && before.mtime == file->seen.mtime);
    file->seen_is_current = true;
}

void seen_note_mtime(struct node *node)
{
    struct file *file = node->file;
    if (file && file->seen_is_current && file->seen.kind == EXPECT_TIMES)
        file->seen.mtime = node->mtime;
}

struct file_expectation seen_expectation(const struct node *node, bool saving)
{
    if (!node || node->type != FILE_REGULAR)
        return (struct file_expectation){.kind = EXPECT_ABSENT};
    if (node->file && node->file->seen.kind != EXPECT_ANYTHING)
        return node->file->seen;
    return saving && node->appeared ? (struct file_expectation){.kind = EXPECT_ABSENT}
                                    : by_times(node);
}

static void remember_path(const struct dentry *name)
{
    struct volume *volume = volume_of(name->parent);
    const struct file *file = name->node ? name->node->file : NULL;
    if (!file || file->seen.kind == EXPECT_ANYTHING)
        return;
    if (map_count(volume->departed) >= DEPARTED_LIMIT) {
        map_free(volume->departed, free);
        volume->departed = map_new();
    }
    char *path = tree_name_path(name);
    free(map_put_text(volume->departed, path, mem_copy(&file->seen, sizeof file->seen)));
    free(path);
}

static void recall_path(const struct dentry *name)
{
    if (!name->node || name->node->type != FILE_REGULAR)
        return;
    char *path = tree_name_path(name);
    struct file_expectation *seen = map_remove_text(volume_of(name->parent)->departed, path);
    if (seen) {
        struct file *file = content_file(name->node);
        file->seen = *seen;
        /* A file that was moved here has to be read here, and not from the kernel's pages. */
        file->seen_is_current = file->pages_valid = false;
    }
    free(seen);
    free(path);
}

/* We never wrote its new path, so a save there must keep what it displaces. */
static void disown(const struct dentry *name)
{
    if (name->node && name->node->file)
        name->node->file->seen.ours = false;
}

static void visit_from(const struct dentry *top, void (*visit)(const struct dentry *name))
{
    visit(top);
    if (top->node->directory)
        for (struct dentry *name = NULL; (name = tree_walk(top->node, name, true));)
            visit(name);
}

void seen_note_departure(const struct dentry *name)
{
    visit_from(name, remember_path);
}

void seen_note_return(const struct dentry *name)
{
    if (map_count(volume_of(name->parent)->departed) > 0)
        visit_from(name, recall_path);
}

void seen_note_move(const struct dentry *name)
{
    struct node *node = name->node;
    struct file *file = node->file;
    visit_from(name, disown);
    /* Only whoever has it open still knows it for the same file. */
    node->appeared |= !file || file->opens == 0;
    if (file && file->opens == 0) {
        file->seen = (struct file_expectation){.kind = EXPECT_ANYTHING};
        file->seen_is_current = file->pages_valid = false;
    }
    seen_note_return(name);
}
