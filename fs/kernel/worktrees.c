#include "fs/kernel/worktrees.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/driver/content.h"
#include "fs/driver/listing.h"
#include "fs/driver/reader.h"
#include "fs/driver/writer.h"
#include "fs/kernel/git_path.h"

enum { LINK_SIZE_LIMIT = 2 * PATH_LENGTH_LIMIT };

/* What stands before the path in a link of this name; NULL if the name is not a link's. */
static const char *prefix_at(const struct node *directory, const char *name)
{
    if (text_equals(name, ".git"))
        return "gitdir: ";
    const struct node *above = text_equals(name, "gitdir") ? tree_parent(directory) : NULL;
    return above && above->names && text_equals(above->names->name, "worktrees") ? "" : NULL;
}

static bool could_be_link(const struct node *node)
{
    return node && node->type == FILE_REGULAR && node->size <= LINK_SIZE_LIMIT;
}

static const char *prefix_of(const struct node *node)
{
    const char *prefix = NULL;
    for (const struct dentry *name = could_be_link(node) ? node->names : NULL; name && !prefix;
         name = name->next_name)
        prefix = prefix_at(name->parent, name->name);
    return prefix;
}

bool worktrees_is_link(const struct node *node)
{
    return prefix_of(node);
}

static const char *root_there(const struct node *node)
{
    return sandbox_settings(volume_of(node)->sandbox)->root;
}

static char *root_here(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    const struct kernel *kernel = volume->host->context;
    return path_join(kernel->point, kernel->top->only ? "" : sandbox_title(volume->sandbox));
}

/* Turns a link's content into what is shown. Returns whether that differs. */
static bool translate(const struct node *node, struct buf *line)
{
    char *here = root_here(node);
    const bool differs =
        !tree_revision(node) && git_path_move(line, prefix_of(node), root_there(node), here);
    free(here);
    return differs;
}

uint64_t worktrees_size(struct node *node)
{
    struct buf line = {0};
    const bool differs =
        worktrees_is_link(node) && content_read_all(node, &line) && translate(node, &line);
    const uint64_t size = differs ? line.length : node->size;
    buf_free(&line);
    return size;
}

static int need_line(struct call *call, struct node *node, struct buf *line)
{
    const int result = reader_need_whole(node, &call->demand);
    return result != 0 || content_read_all(node, line) ? result : -EIO;
}

static bool awaits_listing(struct call *call, struct node *node)
{
    return node->directory && listing_need(node, &call->demand, LISTING_TO_BE_SURE) == DEMAND_WAIT;
}

static bool awaits_worktree(struct call *call, struct node *gitdir)
{
    struct buf line = {0};
    char *path =
        content_read_all(gitdir, &line) ? git_path_below(&line, "", root_there(gitdir)) : NULL;
    const char *missing = "";
    struct node *last = path ? tree_descend(gitdir->tree, path, &missing) : NULL;
    const bool awaits = last && *missing && awaits_listing(call, last);
    free(path);
    buf_free(&line);
    return awaits;
}

/*
 * `git worktree prune` removes a worktree whose `gitdir` leads nowhere. So neither that file nor a
 * gap on the way to the worktree may be known only from an old listing.
 */
int worktrees_need_size(struct call *call, struct node *node)
{
    const bool is_gitdir = text_equals(prefix_of(node), "");
    const bool waits =
        (is_gitdir && awaits_listing(call, tree_parent(node))) ||
        (worktrees_is_link(node) && reader_need_open(node, &call->demand) == DEMAND_WAIT) ||
        (is_gitdir && awaits_worktree(call, node));
    return waits ? DEMAND_WAIT : 0;
}

int worktrees_read(struct call *call)
{
    struct buf line = {0};
    const int result = need_line(call, call->node, &line);
    if (result == 0) {
        translate(call->node, &line);
        call_reply_from(call, &line);
    }
    buf_free(&line);
    return result;
}

static int rewrite(struct call *call, struct node *node, const struct buf *line)
{
    const struct author author = call_author(call);
    int result = writer_need(node, &call->demand, &author, 0);
    if (result == 0)
        result = writer_write(node, line->data, line->length, 0, false);
    return result != 0 ? result : writer_resize(node, line->length);
}

int worktrees_need_editable(struct call *call)
{
    struct node *node = call->node;
    if (!worktrees_is_link(node) || tree_revision(node))
        return 0;
    struct buf line = {0};
    int result = need_line(call, node, &line);
    if (result == 0 && translate(node, &line))
        result = rewrite(call, node, &line);
    buf_free(&line);
    return result;
}

static int translate_back(struct call *call, struct node *node, const char *prefix)
{
    struct buf line = {0};
    char *here = root_here(node);
    const bool differs =
        content_read_all(node, &line) && git_path_move(&line, prefix, here, root_there(node));
    const int result = differs ? rewrite(call, node, &line) : 0;
    free(here);
    buf_free(&line);
    return result;
}

/* A write that fails spoils the revision, which then goes to the conflicts. */
void worktrees_finish(struct call *call, struct node *node)
{
    if (worktrees_is_link(node) && !call->kernel->host->read_only)
        translate_back(call, node, prefix_of(node));
}

int worktrees_need_renamable(struct call *call, struct node *node)
{
    const char *prefix = could_be_link(node) ? prefix_at(call->other_node, call->other_name) : NULL;
    /* One that is still open is translated when it is closed. */
    if (!prefix || tree_file(node)->writers > 0)
        return 0;
    int result = reader_need_whole(node, &call->demand);
    if (result == 0)
        result = translate_back(call, node, prefix);
    if (result == 0)
        writer_finish(node);
    volume_stale(node);
    return result;
}
