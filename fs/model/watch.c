#include "fs/model/watch.h"

void watch_doubt(struct node *directory, enum doubt doubt)
{
    struct directory *state = directory->directory;
    state->doubted = tree_tick(directory->tree);
    if (state->listing == LISTING_NONE || tree_is_removed(directory))
        return;
    model_of(directory)->host->list_again(directory, doubt);
    if (state->listing == LISTING_WATCHED)
        state->listing = LISTING_POLLED;
    if (doubt == DOUBT_WRONG)
        state->digest = 0;
}

void watch_lose(struct node *top)
{
    watch_doubt(top, DOUBT_UNWATCHED);
    for (struct dentry *name = NULL; (name = tree_walk(top, name, true));)
        if (name->node && name->node->directory)
            watch_doubt(name->node, DOUBT_UNWATCHED);
}

void watch_doubt_path(struct model *model, const char *path)
{
    const char *rest = NULL;
    struct node *node = tree_descend(&model->tree, path, &rest);
    if (node->names && (!*rest || node->type != FILE_DIRECTORY))
        node = node->names->parent;
    watch_doubt(node, DOUBT_WRONG);
}

bool watch_holds(const struct node *directory)
{
    return directory->directory->listing == LISTING_WATCHED;
}
