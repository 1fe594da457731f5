#include "fs/volume/merge.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/volume/comeback.h"
#include "fs/volume/content.h"
#include "fs/volume/recheck.h"
#include "fs/volume/room.h"
#include "fs/volume/seen.h"

#include <string.h>

/* One thing that the sandbox said about one name. */
struct report {
    const struct file_entry *entry;
    uint64_t asked;
    bool is_news; /* the directory was known before, so a difference is a change */
    bool written;
};

static void announce(enum volume_event event, const struct dentry *name, const struct dentry *from)
{
    const struct volume_host *host = volume_of(name->parent)->host;
    host->happened(host->context, event, name->node, name, from);
}

/* The kernel drops its copy of a directory when the mtime differs. */
static void note_new_names(struct node *directory)
{
    directory->own_time = false;
    directory->mtime += directory->mtime < INT64_MAX;
    volume_stale(directory);
}

static bool is_guarded(const struct dentry *name)
{
    const struct file *file = name->node ? name->node->file : NULL;
    return name->pins || (file && (file->revision || file->serving));
}

/* What tells one version from another, 0 for nothing. A directory's stamp never rests. */
static uint64_t identity(enum file_type type, uint64_t inode, uint32_t mode, uint64_t stamp)
{
    return type == FILE_DIRECTORY ? inode ^ mode : stamp;
}

/* A listing can be overtaken by a pushed change. */
static void note_doubt(struct dentry *name, const struct report *report)
{
    const struct file_entry *entry = report->entry;
    if (report->asked < name->doubt_asked)
        return;
    name->doubt_asked = report->asked;
    name->doubt_stamp = identity(entry->type, entry->inode, entry->mode, entry->stamp);
}

/* Most ignored reports are the echo of our own change, and then the tree says the same by now. */
static bool agrees_with_doubt(const struct dentry *name)
{
    const struct node *node = name->node;
    if (!node || !name->doubt_stamp)
        return !node && !name->doubt_stamp;
    return name->doubt_stamp == identity(node->type, node->inode, node->mode, node->stamp);
}

void merge_settle_doubt(struct dentry *name)
{
    if (!name->doubt_asked || is_guarded(name))
        return;
    name->doubt_asked = 0;
    if (!agrees_with_doubt(name) && !tree_is_removed(name->parent))
        recheck_if_listed(name->parent);
}

/* A write through this name is not reported once the name has gone, but shows in the others. */
static void recheck_other_names(const struct dentry *name)
{
    for (const struct dentry *other = name->node->names; other; other = other->next_name)
        if (other != name)
            recheck_if_listed(other->parent);
}

static void remove_one(struct dentry *name)
{
    struct node *node = name->node;
    if (node->file) {
        seen_note_departure(name);
        content_secure(node);
        comeback_note_loss(name);
    }
    recheck_other_names(name);
    announce(EVENT_REMOVED, name, NULL);
    volume_stale(node);
    tree_unbind(name);
}

static void mark_lost(struct directory *directory)
{
    directory->era = directory->digest = 0;
    directory->lost = true;
}

/* Removes all below `top` but local work and the way to it. Returns whether nothing is left. */
static bool prune(struct node *top)
{
    struct dentry **names = NULL;
    size_t count = 0, capacity = 0;
    for (struct dentry *name = NULL; (name = tree_walk(top, name, !name || !name->moves));) {
        names = mem_grow(names, &capacity, count + 1, sizeof(void *));
        names[count++] = name;
    }
    while (count-- > 0) {
        const struct node *node = names[count]->node;
        if (node && node->directory)
            mark_lost(node->directory);
        if (node && !is_guarded(names[count]) && (!node->directory || tree_is_empty(node)))
            remove_one(names[count]);
    }
    free(names);
    mark_lost(top->directory);
    volume_stale(top);
    return tree_is_empty(top);
}

static bool remove_name(struct dentry *name)
{
    name->parent->directory->digest = 0;
    if (name->node->directory && !prune(name->node))
        return false;
    remove_one(name);
    note_new_names(name->parent);
    return true;
}

static bool is_same_time(const struct node *node, const struct file_entry *entry)
{
    if (entry->coarse)
        return file_timespec(node->mtime).tv_sec == file_timespec(entry->mtime).tv_sec;
    return node->mtime == entry->mtime;
}

static bool is_same_version(const struct node *node, const struct file_entry *entry)
{
    if (node->stamp == entry->stamp)
        return true;
    return (entry->coarse || node->stamp == 0) && node->size == entry->size &&
           is_same_time(node, entry);
}

static uint32_t merged_mode(const struct node *node, const struct file_entry *entry)
{
    return entry->coarse ? (node->mode & 07000) | entry->mode : entry->mode;
}

static void take_entry(struct node *node, const struct file_entry *entry)
{
    node->mode = merged_mode(node, entry);
    node->links = entry->links;
    content_take_size(node, entry->size);
    node->mtime = entry->mtime;
    node->ctime = entry->ctime;
    node->stamp = entry->stamp;
    tree_set_target(node, entry->target);
    if (entry->inode != node->inode && !node->directory)
        tree_renumber(node, entry->inode);
}

static void update_directory(struct node *node, const struct file_entry *entry)
{
    const bool retimed = !node->own_time && !is_same_time(node, entry);
    const bool differs = retimed || node->mode != merged_mode(node, entry);
    if (entry->inode && node->inode && entry->inode != node->inode)
        recheck_below(node);
    node->inode = entry->inode;
    node->stamp = entry->stamp;
    node->mode = merged_mode(node, entry);
    if (retimed) {
        node->mtime = entry->mtime;
        node->ctime = entry->ctime;
    }
    if (differs)
        volume_stale(node);
}

static void update_leaf(struct dentry *name, const struct report *report)
{
    struct node *node = name->node;
    const struct file_entry *entry = report->entry;
    const bool same = is_same_version(node, entry) && text_equals(node->target, entry->target);
    const bool mode_differs = node->mode != merged_mode(node, entry);
    const bool rewritten = report->written || node->size != entry->size ||
                           !is_same_time(node, entry) ||
                           (node->inode && node->inode != entry->inode);
    if (same && !report->written) {
        node->mode = merged_mode(node, entry);
        tree_set_inode(node, entry->inode);
        content_confirm(node, entry->stamp, report->asked);
    } else {
        content_drop(node);
        node->appeared |= rewritten && report->is_news;
        take_entry(node, entry);
    }
    if (!same || report->written || mode_differs) {
        volume_stale(node);
        announce(rewritten && node->type == FILE_REGULAR ? EVENT_WRITTEN : EVENT_MODE, name, NULL);
    }
}

/*
 * The node that this is another name of. A link or a rename changes the stamp, and an inode may
 * have been used again, so a file that differs in more than that is asked about instead.
 */
static struct node *find_twin(const struct tree *tree, const struct file_entry *entry,
                              const struct node *except)
{
    struct node *twin = entry->links > 1 ? tree_node_by_inode(tree, entry->inode, except) : NULL;
    if (!twin || twin->type != FILE_REGULAR || entry->type != FILE_REGULAR)
        return NULL;
    if (twin->stamp == entry->stamp)
        return twin;
    for (const struct dentry *name = twin->names; name; name = name->next_name)
        if (is_guarded(name))
            return NULL;
    if (twin->size == entry->size && twin->mtime == entry->mtime)
        return twin;
    recheck_if_listed(tree_parent(twin));
    return NULL;
}

/*
 * A file that was replaced keeps its node, so that watches on it go on. It gets a new one where
 * somebody still needs the old: an open handle, or another name. And the new file may have one
 * already.
 */
static bool needs_new_node(const struct node *node, const struct file_entry *entry)
{
    if (node->type != entry->type)
        return true;
    if (node->directory || is_same_version(node, entry))
        return false;
    const bool is_open = node->file && node->file->opens;
    if (node->inode && node->inode == entry->inode)
        return !node->names->next_name && !is_open && find_twin(node->tree, entry, node);
    return node->names->next_name || (node->inode && is_open) || find_twin(node->tree, entry, node);
}

static void add_name(struct dentry *name, const struct report *report)
{
    const struct file_entry *entry = report->entry;
    struct node *twin = find_twin(name->parent->tree, entry, NULL);
    if (twin)
        tree_bind(name, twin);
    else
        take_entry(tree_create(name, entry->type, entry->inode), entry);
    name->node->appeared |= report->is_news;
    seen_note_return(name);
    name->placed = true;
    if (report->is_news) {
        note_new_names(name->parent);
        announce(EVENT_CREATED, name, NULL);
    }
    if (twin && twin->stamp != entry->stamp)
        update_leaf(name, report);
}

/* Returns whether the tree now agrees with the report. */
static bool merge_name(struct dentry *name, const struct report *report)
{
    const struct file_entry *entry = report->entry;
    const bool overtaken = name->touched > report->asked;
    /* A listing that crossed our own change may show what came before it, or after. */
    if (is_guarded(name) || (overtaken && name->unheard)) {
        note_doubt(name, report);
        merge_settle_doubt(name);
        return false;
    }
    if (overtaken)
        return false;
    name->touched = report->asked;
    name->unheard = false;
    if (name->node && needs_new_node(name->node, entry) && !remove_name(name))
        return false;
    if (entry->type == FILE_ABSENT)
        return true;
    if (!name->node)
        add_name(name, report);
    else if (name->node->directory)
        update_directory(name->node, entry);
    else
        update_leaf(name, report);
    return true;
}

static bool merge_children(struct node *node, const struct files_listing *listing, uint64_t asked)
{
    struct report report = {.asked = asked,
                            .is_news = node->directory->listed && !node->directory->remembered};
    bool agrees = true;
    for (size_t i = 0; i < listing->count; i++) {
        struct dentry *name = tree_claim(node, listing->children[i].name);
        report.entry = &listing->children[i].entry;
        agrees &= merge_name(name, &report);
        name->in_listing = true;
    }
    report.entry = &(const struct file_entry){0};
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory) {
        if (!name->in_listing && (name->node || name->pins))
            agrees &= merge_name(name, &report);
        name->in_listing = false;
    }
    return agrees;
}

/* Returns whether the directory stays, empty but for local work. */
static bool merge_vanished(struct node *node, uint64_t asked)
{
    struct dentry *name = node->names;
    if (name && !name->pins && name->touched < asked && remove_name(name)) {
        name->touched = asked;
        recheck_directory(name->parent);
        name->parent->directory->checked_ms = 0;
        return false;
    }
    prune(node);
    return true;
}

void merge_listing(struct node *directory, const struct files_listing *listing, uint64_t asked,
                   uint64_t era)
{
    struct directory *state = directory->directory;
    const bool vanished = listing->refusal == ENOENT || listing->refusal == ENOTDIR;
    if (vanished && !merge_vanished(directory, asked))
        return;
    if (!vanished &&
        (listing->refusal || !room_make(directory, listing->children, listing->count))) {
        state->failure = listing->refusal ? listing->refusal : EOVERFLOW;
        state->failed = tree_tick(directory->tree);
        return;
    }
    if (listing->unchanged && !state->listed)
        return;
    if (!vanished && !listing->unchanged)
        state->digest = merge_children(directory, listing, asked) ? listing->digest : 0;
    if (listing->self.type == FILE_DIRECTORY && !(directory->names && directory->names->pins))
        update_directory(directory, &listing->self);
    if (state->leased && !listing->watched) {
        volume_stale(directory);
        LIST_EACH (name, &state->children, struct dentry, in_directory)
            if (name->node)
                volume_stale(name->node);
        state->leased = false;
    }
    if (state->remembered)
        volume_stale(directory);
    state->remembered = false;
    state->listed = true;
    state->era = listing->watched ? era : 0;
    state->asked = asked;
    state->answered = tree_tick(directory->tree);
    state->checked_ms = clock_ms();
}

static struct node *listed_parent(struct volume *volume, const char *path)
{
    char *parent_path = path_parent(path);
    struct node *parent = tree_resolve(&volume->tree, parent_path, UINT64_MAX);
    if (!parent || !parent->directory || !parent->directory->listed) {
        recheck_note_early_change(volume, parent_path);
        parent = NULL;
    }
    free(parent_path);
    return parent;
}

/*
 * Until the kernel has followed a move it resolves a link from the old place, where the link may be
 * allowed to climb further. So in an untrusted sandbox only regular files move.
 */
static void follow_move(struct volume *volume, struct dentry *name,
                        const struct files_change *change)
{
    struct node *node = tree_resolve(&volume->tree, change->moved_from, UINT64_MAX);
    if (!node || !node->names || node->names->next_name || is_guarded(node->names) || name->node ||
        name->pins || node->type != change->entry.type || node->inode != change->entry.inode ||
        (node->type != FILE_REGULAR && !volume->trusted) ||
        path_below(change->moved_from, change->path))
        return;
    if (node->directory)
        for (struct dentry *below = NULL; (below = tree_walk(node, below, true));)
            if (is_guarded(below))
                return;
    struct dentry *from = node->names;
    seen_note_departure(from);
    tree_bind(name, node);
    tree_unbind(from);
    seen_note_move(name);
    name->placed = true;
    from->touched = name->arrived = tree_tick(&volume->tree);
    from->parent->directory->digest = 0;
    note_new_names(from->parent);
    note_new_names(name->parent);
    announce(EVENT_MOVED, name, from);
    if (node->directory)
        recheck_below(node);
}

void merge_change(struct volume *volume, const struct files_change *change)
{
    if (!*change->path) {
        if (change->entry.type == FILE_DIRECTORY)
            update_directory(volume->tree.root, &change->entry);
        return;
    }
    struct node *parent = listed_parent(volume, change->path);
    if (!parent)
        return;
    parent->directory->digest = 0;
    if (!room_make(parent, &(struct files_child){path_name(change->path), change->entry}, 1) ||
        volume->tree.weight > ROOM_WEIGHT_LIMIT + ROOM_WEIGHT_LIMIT / 4) {
        parent->directory->era = 0;
        return;
    }
    struct dentry *name = tree_claim(parent, path_name(change->path));
    if (change->moved_from)
        follow_move(volume, name, change);
    const struct report report = {&change->entry, tree_tick(&volume->tree), true, change->written};
    if (!merge_name(name, &report) || !name->node)
        return;
    if (change->body && name->node->type == FILE_REGULAR && name->node->size == change->entry.size)
        content_offer(name->node, change->body);
}

void merge_read_file(struct node *node, const struct file_entry *entry)
{
    content_drop(node);
    if (node->names && node->names->pins) {
        content_take_size(node, entry->size);
        node->stamp = entry->stamp;
    } else {
        take_entry(node, entry);
    }
    if (node->names)
        node->names->parent->directory->digest = 0;
    volume_stale(node);
}
