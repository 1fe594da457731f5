#include "fs/model/view.h"

#include "core/base/text.h"
#include "fs/model/audit.h"
#include "fs/model/reading.h"
#include "fs/model/watch.h"

static const struct model_host *host_of(const struct node *node)
{
    return model_of(node)->host;
}

/* The directory was known before, so a difference in it is a change. */
static bool is_news(const struct dentry *name)
{
    return name->parent->directory->listing >= LISTING_POLLED;
}

static bool is_busy(const struct node *node)
{
    return node && (node->claims || tree_revision(node));
}

bool view_is_held(const struct dentry *name)
{
    return name->claims || is_busy(name->node);
}

/* The kernel drops its copy of a directory when the mtime differs. */
void view_note_new_names(struct node *directory)
{
    directory->directory->own_time = false;
    directory->mtime += directory->mtime < INT64_MAX;
    host_of(directory)->stale(directory);
}

static bool is_overtaken(const struct dentry *name);
static void take_leaf(struct dentry *name, const struct file_entry *entry);

/*
 * A linked file has lost a name, where `heir` is now. A write through that name is no longer
 * reported, but shows in the others. And what the mount did or read there may have met the heir.
 */
static void part_from_links(struct node *node, const struct file_entry *heir)
{
    if (heir->type == FILE_REGULAR && !heir->inode && !is_busy(node))
        reading_outdate(node, false);
    for (struct dentry *name = node->names; name; name = name->next_name) {
        name->parent->directory->digest = 0;
        watch_doubt(name->parent, DOUBT_UNWATCHED);
        if (!name->news && !view_is_held(name) && name->remote.type == node->type &&
            !is_overtaken(name))
            take_leaf(name, &name->remote);
    }
}

static void remove_one(struct dentry *name)
{
    struct node *node = name->node;
    const struct model_host *host = host_of(node);
    if (node->file) {
        reading_keep(node);
        host->secure(node);
        if (node->file->writers > 0 && !node->names->next_name) {
            free(node->file->lost_path);
            node->file->lost_path = tree_name_path(name);
        }
    }
    host->happened(EVENT_REMOVED, name, NULL);
    host->stale(node);
    tree_hold(node);
    tree_unbind(name);
    if (node->names)
        part_from_links(node, &name->remote);
    tree_release(node);
}

static void mark_lost(struct node *node)
{
    struct directory *directory = node->directory;
    node->stamp = STAMP_OUTDATED;
    directory->digest = 0;
    directory->doubted = tree_tick(node->tree);
    if (directory->listing == LISTING_WATCHED)
        directory->listing = LISTING_POLLED;
    host_of(node)->stale(node);
}

/* That a directory is missing speaks for all below it, but for what is yet to be brought there. */
void view_empty(struct node *directory, uint64_t order)
{
    size_t count = 0;
    struct dentry **names = tree_names_below(directory, false, &count);
    while (count-- > 0) {
        struct dentry *name = names[count];
        struct node *node = name->node;
        tree_set_remote(name, &(struct file_entry){0});
        name->source = REPORT_INFERRED;
        name->heard = LARGER(name->heard, order);
        if (node && node->directory && !name->moves)
            mark_lost(node);
        const bool stays = view_is_held(name) || (node && node->directory && !tree_is_empty(node));
        name->news = stays ? NEWS_REPORTED : NEWS_NONE;
        if (node && !stays) {
            remove_one(name);
            audit_notice(name);
        }
    }
    free(names);
    mark_lost(directory);
}

/* A directory stays for as long as local work is in it. */
static bool remove_name(struct dentry *name)
{
    if (name->node->directory) {
        view_empty(name->node, name->heard);
        if (!tree_is_empty(name->node))
            return false;
    }
    remove_one(name);
    view_note_new_names(name->parent);
    return true;
}

static bool is_same_time(const struct node *node, const struct file_entry *entry)
{
    if (entry->coarse)
        return file_timespec(node->mtime).tv_sec == file_timespec(entry->mtime).tv_sec;
    return node->mtime == entry->mtime;
}

static bool looks_same(const struct node *node, const struct file_entry *entry)
{
    return node->stamp != STAMP_OUTDATED && node->size == entry->size && is_same_time(node, entry);
}

static bool is_version(const struct node *node, const struct file_entry *entry)
{
    if (node->stamp && node->stamp == entry->stamp)
        return true;
    return (entry->coarse || !node->stamp || !entry->stamp) && looks_same(node, entry);
}

static uint32_t mode_from(const struct node *node, const struct file_entry *entry)
{
    return entry->coarse ? (node->mode & 07000) | entry->mode : entry->mode;
}

static void take_entry(struct node *node, const struct file_entry *entry)
{
    node->mode = mode_from(node, entry);
    node->links = entry->links;
    node->size = entry->size;
    node->mtime = entry->mtime;
    node->ctime = entry->ctime;
    node->stamp = entry->stamp;
    tree_set_target(node, entry->target);
    if (entry->inode != node->inode && !node->directory)
        tree_renumber(node, entry->inode);
}

void view_take_directory(struct node *node, const struct file_entry *entry)
{
    const bool retimed = !node->directory->own_time && !is_same_time(node, entry);
    const bool differs = retimed || node->mode != mode_from(node, entry);
    if (node->stamp == STAMP_OUTDATED ||
        (entry->inode && node->inode && entry->inode != node->inode))
        watch_lose(node);
    node->inode = entry->inode;
    node->stamp = entry->stamp;
    node->mode = mode_from(node, entry);
    if (retimed) {
        node->mtime = entry->mtime;
        node->ctime = entry->ctime;
    }
    if (differs)
        host_of(node)->stale(node);
}

/* A watch reports every write, so a new stamp without one comes from a chmod, link or rename. */
static bool has_same_content(const struct dentry *name, const struct file_entry *entry)
{
    const struct node *node = name->node;
    if (name->news == NEWS_WRITTEN || node->size != entry->size ||
        !text_equals(node->target, entry->target))
        return false;
    return is_version(node, entry) ||
           (name->source == REPORT_PUSHED && entry == &name->remote && watch_holds(name->parent) &&
            node->inode == entry->inode && looks_same(node, entry));
}

/* Without an inode, news of one name says nothing about the file's others. */
static void note_heard(struct node *node, const struct dentry *name)
{
    if (name->remote.inode)
        node->heard = LARGER(node->heard, name->heard);
}

static void take_leaf(struct dentry *name, const struct file_entry *entry)
{
    struct node *node = name->node;
    const struct model_host *host = host_of(node);
    const bool same = has_same_content(name, entry);
    const bool differs = !same || !is_version(node, entry) || node->mode != mode_from(node, entry);
    const bool rewritten = !same && (name->news == NEWS_WRITTEN || !looks_same(node, entry) ||
                                     (node->inode && node->inode != entry->inode));
    note_heard(node, name);
    if (same) {
        if (!is_version(node, entry)) {
            node->links = entry->links;
            node->ctime = entry->ctime;
        }
        node->mode = mode_from(node, entry);
        tree_set_inode(node, entry->inode);
        node->stamp = entry->stamp;
        host->confirmed(node, name->heard);
    } else {
        reading_keep(node);
        reading_outdate(node, false);
        node->appeared |= rewritten && is_news(name);
        take_entry(node, entry);
        audit_notice(name);
    }
    if (differs) {
        host->stale(node);
        host->happened(rewritten && node->type == FILE_REGULAR ? EVENT_WRITTEN : EVENT_MODE, name,
                       NULL);
    }
}

void view_adopt(struct node *node, const struct file_entry *entry)
{
    struct dentry *name = node->names;
    if (view_is_held(name)) {
        reading_keep(node);
        reading_outdate(node, false);
        node->size = entry->size;
        node->stamp = entry->stamp;
        tree_set_inode(node, entry->inode);
        host_of(node)->stale(node);
    } else {
        take_leaf(name, entry);
    }
    name->news = NEWS_REPORTED;
    /* The last word on a linked file may have come under any of its names. */
    while ((name = name->next_name))
        name->news = LARGER(name->news, NEWS_REPORTED);
}

/*
 * The node that this is another name of. A link or a rename changes the stamp, and an inode may
 * have been used again, so a file that differs in more than that is asked about instead.
 */
static struct node *find_twin(const struct dentry *name)
{
    const struct file_entry *entry = &name->remote;
    struct node *twin = entry->links > 1 && entry->type == FILE_REGULAR
                            ? tree_node_by_inode(name->parent->tree, entry->inode, name->node)
                            : NULL;
    if (!twin || twin->type != FILE_REGULAR)
        return NULL;
    if (twin->stamp == entry->stamp || (!is_busy(twin) && looks_same(twin, entry)))
        return twin;
    if (!is_busy(twin))
        watch_doubt(tree_parent(twin), DOUBT_UNWATCHED);
    return NULL;
}

/*
 * A file that was replaced keeps its node, so that watches on it go on. It gets a new one where
 * somebody still needs the old: an open handle, or another name. And the new file may have one
 * already.
 */
static bool needs_new_node(const struct node *node, const struct file_entry *entry, bool has_twin)
{
    if (node->type != entry->type)
        return true;
    if (node->directory || is_version(node, entry))
        return false;
    const bool is_open = node->file && node->file->opens;
    if (node->inode && node->inode == entry->inode)
        return !node->names->next_name && !is_open && has_twin;
    return node->names->next_name || (node->inode && is_open) || has_twin;
}

static void add_name(struct dentry *name, struct node *twin)
{
    const struct file_entry *entry = &name->remote;
    if (twin)
        tree_bind(name, twin);
    else
        take_entry(tree_create(name, entry->type, entry->inode), entry);
    struct node *node = name->node;
    node->appeared |= is_news(name);
    name->placed = true;
    if (name->source == REPORT_PUSHED)
        name->arrived = LARGER(name->arrived, name->heard);
    if (is_news(name)) {
        view_note_new_names(name->parent);
        host_of(node)->happened(EVENT_CREATED, name, NULL);
    }
    if (twin && twin->stamp != entry->stamp && name->heard >= twin->heard)
        take_leaf(name, entry);
    note_heard(node, name);
    audit_notice(name);
}

/* Another name of the same file has had later news. Without a stamp, that may not show a write. */
static bool is_overtaken(const struct dentry *name)
{
    const struct node *node = name->node;
    return node && !node->directory && node->heard > name->heard &&
           node->type == name->remote.type && node->inode == name->remote.inode &&
           (node->stamp || name->news != NEWS_WRITTEN);
}

/* Returns whether the news has been taken. */
static bool take_news(struct dentry *name)
{
    const struct file_entry *entry = &name->remote;
    if (tree_is_removed(name->parent) || is_overtaken(name))
        return true;
    const bool is_known = name->node && is_version(name->node, entry);
    struct node *twin = is_known ? NULL : find_twin(name);
    if (name->node && needs_new_node(name->node, entry, twin)) {
        if (!remove_name(name))
            return false;
        if (entry->type == FILE_ABSENT)
            audit_notice(name);
    }
    if (entry->type == FILE_ABSENT)
        return true;
    if (!name->node)
        add_name(name, twin);
    else if (name->node->directory)
        view_take_directory(name->node, entry);
    else
        take_leaf(name, entry);
    name->placed = true;
    return true;
}

void view_follow(struct dentry *name)
{
    /* The directory may have been waiting to become empty. */
    for (; name && name->news && !view_is_held(name) && take_news(name);
         name = name->node ? NULL : name->parent->names)
        name->news = NEWS_NONE;
}

void view_resume(struct dentry *name)
{
    name->news = LARGER(name->news, NEWS_REPORTED);
    view_follow(name);
}

static void follow_names(struct node *node)
{
    if (!node->names || !node->names->next_name) {
        view_follow(node->names);
        return;
    }
    size_t count = 0;
    struct dentry **names = tree_names(node, &count);
    for (size_t i = 0; i < count; i++)
        view_follow(names[i]);
    free(names);
}

void view_claim(struct node *node)
{
    tree_hold(node)->claims++;
}

void view_release(struct node *node)
{
    if (!node)
        return;
    node->claims--;
    follow_names(node);
    tree_release(node);
}

/*
 * Until the kernel has followed a move it resolves a link from the old place, where the link may be
 * allowed to climb further. So in an untrusted sandbox only regular files move.
 */
static bool can_move(const struct dentry *from, const struct dentry *to)
{
    const struct node *node = from->node;
    if (node->names->next_name || view_is_held(from) || to->node || to->claims ||
        node->type != to->remote.type || node->inode != to->remote.inode ||
        (node->type != FILE_REGULAR && !model_of(node)->moves_anything) ||
        tree_contains(node, to->parent))
        return false;
    for (struct dentry *below = NULL; node->directory && (below = tree_walk(node, below, true));)
        if (view_is_held(below))
            return false;
    return true;
}

void view_move(struct dentry *from, struct dentry *to)
{
    struct node *node = from->node;
    if (!can_move(from, to))
        return;
    /* Only whoever has it open still knows it for the same file. */
    const bool is_open = node->file && node->file->opens;
    char *old_path = tree_name_path(from), *path = tree_name_path(to);
    if (is_open && !history_known(history_find(model_of(node), path)))
        history_copy(model_of(node), old_path, path);
    free(old_path);
    free(path);
    reading_keep(node);
    node->appeared |= !is_open;
    tree_bind(to, node);
    tree_unbind(from);
    tree_set_remote(from, &(struct file_entry){0});
    from->source = REPORT_PUSHED;
    from->heard = to->arrived = to->heard;
    from->parent->directory->digest = 0;
    to->placed = true;
    view_note_new_names(from->parent);
    view_note_new_names(to->parent);
    host_of(node)->happened(EVENT_MOVED, to, from);
    if (node->directory)
        watch_lose(node);
}
