#include "fs/volume/recheck.h"

#include "core/base/strings.h"
#include "fs/volume/listing.h"
#include "fs/volume/survey.h"

#include <string.h>

enum { REVALIDATE_AT_ONCE = 4096, EARLY_CHANGE_LIMIT = 4096 };

struct recheck {
    struct node **queue; /* held */
    size_t queued;
    size_t queue_capacity;
    bool revalidating;
    struct strings early_changes;
};

struct recheck *recheck_new(void)
{
    return MEM_NEW(struct recheck);
}

void recheck_free(struct recheck *recheck)
{
    strings_free(&recheck->early_changes);
    free(recheck->queue);
    free(recheck);
}

static void revalidate(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct recheck *recheck = volume->recheck;
    while (recheck->queued > 0) {
        struct survey *survey = survey_new(volume, ACCESS_QUIET);
        const size_t count = SMALLER(recheck->queued, (size_t)REVALIDATE_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            struct node *node = recheck->queue[i];
            node->directory->queued = false;
            if (volume_is_live(volume) && survey_can_ask(node) && !task_is_cancelled(task))
                survey_require(survey, node);
            tree_release(node);
        }
        recheck->queued -= count;
        memmove(recheck->queue, recheck->queue + count, recheck->queued * sizeof(void *));
        if (survey->count > 0)
            survey_run(task, survey);
        else
            free(survey);
    }
    recheck->revalidating = false;
    volume_advance(volume);
}

bool recheck_is_running(const struct volume *volume)
{
    return volume->recheck->revalidating;
}

void recheck_directory(struct node *directory)
{
    struct volume *volume = volume_of(directory);
    struct recheck *recheck = volume->recheck;
    struct directory *state = directory->directory;
    if (listing_is_watched(volume, state))
        state->checked_ms = clock_ms();
    state->era = 0;
    if (!volume_is_live(volume) || state->queued)
        return;
    state->queued = true;
    recheck->queue =
        mem_grow(recheck->queue, &recheck->queue_capacity, recheck->queued + 1, sizeof(void *));
    recheck->queue[recheck->queued++] = tree_hold(directory);
    if (!recheck->revalidating)
        task_group_spawn(volume->tasks, revalidate, volume);
    recheck->revalidating = true;
}

void recheck_if_listed(struct node *directory)
{
    if (directory->directory->listed)
        recheck_directory(directory);
}

void recheck_below(struct node *top)
{
    recheck_if_listed(top);
    for (struct dentry *name = NULL; (name = tree_walk(top, name, true));)
        if (name->node && name->node->directory)
            recheck_if_listed(name->node);
}

void recheck_path(struct volume *volume, const char *path)
{
    const char *rest = NULL;
    struct node *node = tree_descend(&volume->tree, path, &rest);
    if ((!*rest || !node->directory) && node->names)
        node = tree_parent(node);
    if (!node->directory || !node->directory->listed)
        return;
    node->directory->digest = 0;
    recheck_directory(node);
    node->directory->checked_ms = 0;
}

void recheck_note_early_change(struct volume *volume, const char *path)
{
    struct recheck *recheck = volume->recheck;
    struct strings *early = &recheck->early_changes;
    const bool repeated = early->count > 0 && strcmp(early->items[early->count - 1], path) == 0;
    if (volume->surveys.first && !repeated && early->count < EARLY_CHANGE_LIMIT)
        strings_add(early, path);
}

void recheck_early_changes(struct volume *volume)
{
    struct strings *early = &volume->recheck->early_changes;
    for (size_t i = 0; i < early->count; i++) {
        struct node *parent = tree_resolve(&volume->tree, early->items[i], UINT64_MAX);
        if (parent && parent->directory)
            recheck_if_listed(parent);
    }
    if (early->count >= EARLY_CHANGE_LIMIT)
        recheck_below(volume->tree.root);
    strings_free(early);
}
