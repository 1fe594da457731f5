#include "fs/model/remote.h"

#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/model/reading.h"
#include "fs/model/view.h"
#include "fs/model/watch.h"

#include <assert.h>

enum { MISSED_LIMIT = 4096 };

void remote_ask(struct model *model, struct query *query)
{
    query->asked = tree_tick(&model->tree);
    list_append(&model->queries, &query->link);
}

void remote_tidy(struct model *model)
{
    const struct query *oldest = LIST_ITEM(model->queries.first, struct query, link);
    tree_sweep(&model->tree, oldest ? oldest->asked : UINT64_MAX);
}

void remote_end(struct model *model, struct query *query)
{
    list_remove(&model->queries, &query->link);
    if (!model->queries.first) {
        map_free(model->missed, NULL);
        model->missed = NULL;
    }
    remote_tidy(model);
}

bool remote_can_list(const struct node *node)
{
    return node && node->directory && !tree_is_removed(node) && !tree_moving_name(node);
}

static bool is_same_report(const struct file_entry *a, const struct file_entry *b)
{
    if (a->type != b->type || a->mode != b->mode)
        return false;
    return a->type == FILE_DIRECTORY ? a->inode == b->inode : a->stamp == b->stamp;
}

/* The one place that takes the sandbox's word for a name. */
static void hear(struct dentry *name, const struct file_entry *entry, uint64_t order,
                 enum report_source source)
{
    assert(order >= name->heard);
    struct node *node = name->node;
    /* Its watch has ended, even if the view never gets to show it as missing. */
    if (node && node->directory && !name->moves && entry->type != FILE_DIRECTORY)
        node->stamp = STAMP_OUTDATED;
    model_of(name->parent)->edition += !is_same_report(&name->remote, entry);
    if (source != REPORT_LISTED)
        name->parent->directory->digest = 0;
    tree_set_remote(name, entry);
    name->heard = order;
    name->source = source;
    name->news = LARGER(name->news, NEWS_REPORTED);
}

/* ---- The limit on memory */

static bool is_idle(const struct dentry *name)
{
    const struct node *node = name->node;
    return !name->claims && (!node || (!node->lookups && !node->directory && !node->holds &&
                                       !tree_revision(node) && !node->names->next_name));
}

/* Forgets the content of directories that hold only files which nobody is using. */
static void forget_unused(struct model *model)
{
    for (struct dentry *name = NULL; (name = tree_walk(model->tree.root, name, true));) {
        struct directory *directory = name->node ? name->node->directory : NULL;
        bool idle = directory && directory->listing && !name->node->lookups && !name->claims;
        for (struct dentry *child = NULL; idle && (child = tree_walk(name->node, child, false));)
            idle = is_idle(child);
        if (!idle)
            continue;
        LIST_EACH (child, &directory->children, struct dentry, in_directory) {
            tree_set_remote(child, &(struct file_entry){0});
            child->heard = 0;
            if (child->node)
                tree_unbind(child);
        }
        directory->listing = LISTING_NONE;
        directory->digest = 0;
        directory->doubted = tree_tick(&model->tree);
    }
    remote_tidy(model);
}

static bool fits(struct node *directory, const struct files_child *children, size_t count)
{
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        const struct node *known = tree_child(directory, children[i].name);
        if (children[i].entry.type != FILE_ABSENT &&
            !(known && text_equals(known->target, children[i].entry.target)))
            added += tree_weight_of(children[i].name, children[i].entry.target);
    }
    if (directory->tree->weight + added > REMOTE_WEIGHT_LIMIT && added > 0 &&
        !directory->directory->listing && directory->lookups > 0)
        forget_unused(model_of(directory));
    return directory->tree->weight + added <= REMOTE_WEIGHT_LIMIT || added == 0;
}

/* ---- Listings */

/* How a listing compares with later reports, from best to worst. */
enum agreement {
    AGREES,
    OVERTAKEN,
    IN_DOUBT, /* it may show a change that came after a result and before the watch began */
};

static enum agreement take_child(struct dentry *name, const struct file_entry *entry,
                                 uint64_t asked)
{
    if (name->heard <= asked) {
        hear(name, entry, asked, REPORT_LISTED);
        view_follow(name);
        return AGREES;
    }
    if (is_same_report(&name->remote, entry) && name->remote.stamp == entry->stamp)
        return AGREES;
    return name->source == REPORT_INFERRED && !is_same_report(&name->remote, entry) ? IN_DOUBT
                                                                                    : OVERTAKEN;
}

static enum agreement take_children(struct node *node, const struct files_listing *listing,
                                    uint64_t asked)
{
    enum agreement worst = AGREES;
    for (size_t i = 0; i < listing->count; i++) {
        struct dentry *name = tree_name(node, listing->children[i].name);
        const enum agreement agreement = take_child(name, &listing->children[i].entry, asked);
        worst = LARGER(worst, agreement);
        name->in_listing = true;
    }
    LIST_EACH (name, &node->directory->children, struct dentry, in_directory) {
        if (!name->in_listing && (name->node || name->claims)) {
            const enum agreement agreement = take_child(name, &(struct file_entry){0}, asked);
            worst = LARGER(worst, agreement);
        }
        name->in_listing = false;
    }
    return worst;
}

static void take_vanished(struct node *node, uint64_t asked)
{
    struct dentry *name = node->names;
    if (name && name->heard > asked && name->remote.type == FILE_DIRECTORY) {
        watch_doubt(node, DOUBT_WRONG);
        return;
    }
    view_empty(node, asked);
    node->directory->asked = asked;
    node->directory->listing = LISTING_POLLED;
    if (name && name->heard <= asked && name->remote.type == FILE_DIRECTORY) {
        hear(name, &(struct file_entry){0}, asked, REPORT_INFERRED);
        watch_doubt(name->parent, DOUBT_WRONG);
    }
    view_follow(name);
}

/* A directory's own entry, from its listing. */
static void take_self(struct node *node, const struct file_entry *entry, uint64_t asked)
{
    struct dentry *name = node->names;
    if (entry->type != FILE_DIRECTORY)
        return;
    if (!name) {
        view_take_directory(node, entry);
    } else if (name->heard <= asked) {
        if (name->remote.stamp != entry->stamp)
            name->parent->directory->digest = 0;
        hear(name, entry, asked, REPORT_LISTED);
        view_follow(name);
    }
}

struct node *remote_listed_node(struct model *model, const struct query *query, const char *path)
{
    struct node *node = tree_resolve(&model->tree, path, query->asked);
    return node && node->directory && node->directory->asked <= query->asked ? node : NULL;
}

int remote_take_listing(struct node *directory, const struct query *query,
                        const struct files_listing *listing)
{
    struct model *model = model_of(directory);
    struct directory *state = directory->directory;
    if (listing->refusal == ENOENT || listing->refusal == ENOTDIR) {
        take_vanished(directory, query->asked);
        return 0;
    }
    if (listing->refusal || !fits(directory, listing->children, listing->count))
        return listing->refusal ? listing->refusal : EOVERFLOW;
    if (listing->unchanged && !state->listing)
        return 0;
    take_self(directory, &listing->self, query->asked);
    const enum agreement agreement = !listing->unchanged
                                         ? take_children(directory, listing, query->asked)
                                     : state->digest == listing->digest ? AGREES
                                                                        : IN_DOUBT;
    if (state->listing == LISTING_STORED)
        model->host->stale(directory);
    model->edition += state->listing == LISTING_NONE;
    state->digest = agreement == AGREES ? listing->digest : 0;
    state->asked = query->asked;
    const bool is_sure = agreement != IN_DOUBT &&
                         query->asked > LARGER(state->doubted, model->gap) &&
                         !(model->missed && map_get_text(model->missed, listing->path));
    state->listing = listing->watched ? LISTING_WATCHED : LISTING_POLLED;
    if (listing->watched && !is_sure)
        watch_doubt(directory, DOUBT_UNWATCHED);
    return 0;
}

void remote_take_stored(struct model *model, const struct files_listing *listing)
{
    struct node *node = tree_resolve(&model->tree, listing->path, UINT64_MAX);
    if (!node || !node->directory || node->directory->listing ||
        !fits(node, listing->children, listing->count))
        return;
    take_children(node, listing, 0);
    node->directory->digest = listing->digest;
    node->directory->listing = LISTING_STORED;
}

/* ---- Pushed changes */

static void note_missed(struct model *model, const char *directory)
{
    if (!model->queries.first)
        return;
    if (!model->missed)
        model->missed = map_new();
    if (map_count(model->missed) < MISSED_LIMIT)
        map_put_text(model->missed, directory, model);
    else
        model->gap = tree_tick(&model->tree);
}

static struct node *listed_parent(struct model *model, const char *path)
{
    char *above = path_parent(path);
    struct node *parent = tree_resolve(&model->tree, above, UINT64_MAX);
    if (!parent || !parent->directory || !parent->directory->listing) {
        note_missed(model, above);
        parent = NULL;
    }
    free(above);
    return parent;
}

void remote_take_change(struct model *model, const struct files_change *change)
{
    if (!*change->path) {
        if (change->entry.type == FILE_DIRECTORY)
            view_take_directory(model->tree.root, &change->entry);
        return;
    }
    struct node *parent = listed_parent(model, change->path);
    if (!parent)
        return;
    if (!fits(parent, &(struct files_child){path_name(change->path), change->entry}, 1) ||
        model->tree.weight > REMOTE_WEIGHT_LIMIT + REMOTE_WEIGHT_LIMIT / 4) {
        parent->directory->listing = LISTING_POLLED;
        parent->directory->digest = 0;
        return;
    }
    struct dentry *name = tree_name(parent, path_name(change->path));
    /* A directory's own watch tells of its end, and not of another that takes its name. */
    const bool is_last_word = change->entry.type == FILE_ABSENT && !watch_holds(parent);
    hear(name, &change->entry, tree_tick(&model->tree),
         is_last_word ? REPORT_INFERRED : REPORT_PUSHED);
    if (change->written)
        name->news = NEWS_WRITTEN;
    struct node *moved =
        change->moved_from ? tree_resolve(&model->tree, change->moved_from, UINT64_MAX) : NULL;
    if (moved && moved->names)
        view_move(moved->names, name);
    view_follow(name);
}

void remote_take_gap(struct model *model)
{
    model->gap = tree_tick(&model->tree);
    watch_lose(model->tree.root);
}

/* ---- Results */

/* A change makes the directories above it, so those are there whatever was said before. */
static void infer_parents(const struct dentry *name)
{
    for (struct dentry *above = name->parent->names; above && !above->moves;
         above = above->parent->names) {
        if (above->remote.type == FILE_DIRECTORY)
            return;
        struct file_entry entry = tree_entry(above->node);
        entry.stamp = entry.inode = 0;
        hear(above, &entry, tree_tick(above->parent->tree), REPORT_INFERRED);
        watch_doubt(above->parent, DOUBT_UNWATCHED);
        view_follow(above);
    }
}

void remote_infer(struct dentry *name, const struct file_entry *entry, uint64_t sent)
{
    /* A watch has reported the change before its result came, and all that has happened since. */
    if (watch_holds(name->parent) && name->heard > sent && name->source != REPORT_INFERRED)
        return;
    /* A watch whose listing is still on its way may have reported something later already. */
    const bool is_watched = watch_holds(name->parent) || name->source == REPORT_PUSHED;
    hear(name, entry, tree_tick(name->parent->tree), REPORT_INFERRED);
    if (is_watched)
        watch_doubt(name->parent, DOUBT_UNWATCHED);
    if (entry->type != FILE_ABSENT)
        infer_parents(name);
}

/* ---- Reads */

struct read_query remote_ask_read(struct node *node, bool awaited)
{
    return (struct read_query){
        .node = tree_hold(node),
        .path = tree_path(node),
        .generation = tree_file(node)->generation,
        .asked = tree_tick(node->tree),
        .awaited = awaited,
    };
}

bool remote_read_counts(const struct read_query *query)
{
    const struct node *node = query->node;
    return !node->file->revision && !node->file->writes.first &&
           node->file->edited < query->asked &&
           tree_resolve(node->tree, query->path, query->asked) == node;
}

static bool take_other_version(const struct read_query *query, const struct file_entry *entry)
{
    struct node *node = query->node;
    struct dentry *name = tree_lookup(node->tree, query->path);
    if (name->heard < query->asked || entry->ctime > name->remote.ctime) {
        /* It may have been served before a listing that was asked for first, and began the watch.
         */
        const bool is_newer = entry->ctime > name->remote.ctime;
        hear(name, entry, LARGER(name->heard, query->asked), REPORT_INFERRED);
        if (!watch_holds(name->parent) || !is_newer)
            watch_doubt(name->parent, DOUBT_WRONG);
    } else if (!query->awaited) {
        return false;
    }
    /* Its other names still have the old file. */
    if (node->names->next_name && entry->inode != node->inode) {
        view_follow(name);
        return false;
    }
    view_adopt(node, entry);
    return true;
}

bool remote_take_read(struct read_query *query, const struct file_entry *entry, uint64_t size)
{
    struct node *node = query->node;
    if (!remote_read_counts(query))
        return false;
    if (entry->type != FILE_ABSENT) {
        query->accepted = entry->stamp == node->stamp ? entry->size == node->size
                                                      : take_other_version(query, entry);
    } else if (node->file->generation != query->generation) {
        return false;
    } else if (size == node->size) {
        /* The endpoints' stamp can hide a change, so these may be other bytes than before. */
        reading_keep(node);
        reading_outdate(node, false);
        query->accepted = true;
    } else if (query->awaited) {
        struct file_entry resized = tree_entry(node);
        resized.size = size;
        resized.stamp = 0;
        query->accepted = take_other_version(query, &resized);
    }
    if (query->accepted)
        view_claim(node);
    return query->accepted;
}

void remote_release_read(struct read_query *query)
{
    if (query->accepted)
        view_release(query->node);
    query->accepted = false;
}

void remote_end_read(struct read_query *query)
{
    remote_release_read(query);
    tree_release(query->node);
    free(query->path);
}
