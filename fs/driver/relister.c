#include "fs/driver/relister.h"

#include "fs/driver/freshness.h"
#include "fs/driver/lister.h"

#include <string.h>

enum { LISTED_AT_ONCE = 4096 };

struct relister {
    struct node **queue; /* held */
    size_t count;
    size_t capacity;
    bool is_running;
};

struct relister *relister_new(void)
{
    return MEM_NEW(struct relister);
}

void relister_free(struct relister *relister)
{
    free(relister->queue);
    free(relister);
}

static void run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct relister *relister = volume->relister;
    while (relister->count > 0) {
        struct lister *lister = lister_new(volume, ACCESS_QUIET);
        const size_t count = SMALLER(relister->count, (size_t)LISTED_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            struct node *node = relister->queue[i];
            freshness_of(node)->is_queued = false;
            if (volume_is_live(volume) && remote_can_list(node) && !task_is_cancelled(task) &&
                !freshness_is_watched(node))
                lister_require(lister, node);
            tree_release(node);
        }
        relister->count -= count;
        memmove(relister->queue, relister->queue + count, relister->count * sizeof(void *));
        if (lister->count > 0)
            lister_run(task, lister);
        else
            free(lister);
    }
    relister->is_running = false;
    volume_advance(volume);
}

void relister_add(struct node *directory, enum doubt doubt)
{
    struct volume *volume = volume_of(directory);
    struct relister *relister = volume->relister;
    struct freshness *freshness = freshness_of(directory);
    if (doubt == DOUBT_WRONG)
        freshness->checked_ms = 0;
    else if (freshness_is_watched(directory))
        freshness->checked_ms = clock_ms();
    if (!volume_is_live(volume) || freshness->is_queued || !volume->tasks)
        return;
    freshness->is_queued = true;
    relister->queue =
        mem_grow(relister->queue, &relister->capacity, relister->count + 1, sizeof(void *));
    relister->queue[relister->count++] = tree_hold(directory);
    if (!relister->is_running)
        task_group_spawn(volume->tasks, run, volume);
    relister->is_running = true;
}

bool relister_is_running(const struct volume *volume)
{
    return volume->relister->is_running;
}
