#include "guest/history/undo_targets.h"

#include "core/base/path.h"

#include <string.h>
#include <sys/stat.h>

enum { PARENT_MODE = 0755 };

struct resolver {
    const struct baseline *baseline;
    struct intent *intent;
    struct map *indexes; /* of the targets, by path */
    bool forces;
    struct obstacles *obstacles;
};

static struct target *find(const struct resolver *resolver, const char *path)
{
    const size_t *index = map_get_text(resolver->indexes, path);
    return index ? &resolver->intent->targets[*index] : NULL;
}

static void index_target(struct resolver *resolver, size_t index)
{
    free(map_put_text(resolver->indexes, resolver->intent->targets[index].path,
                      mem_copy(&index, sizeof index)));
}

static void want(struct resolver *resolver, const char *path, struct capture wanted)
{
    if (find(resolver, path)) {
        find(resolver, path)->wanted = wanted;
        return;
    }
    const struct target target = {(char *)path, baseline_capture(resolver->baseline, path), wanted};
    intent_add(resolver->intent, &target);
    index_target(resolver, resolver->intent->count - 1);
}

static struct capture outcome_of(const struct resolver *resolver, const char *path)
{
    const struct target *target = find(resolver, path);
    return target ? target->wanted : baseline_capture(resolver->baseline, path);
}

/* Returns whether it may go. */
static bool meet_obstacle(struct resolver *resolver, const char *path,
                          const struct capture *capture)
{
    const bool is_stored = capture->type != CAPTURE_OMITTED;
    struct strings *list =
        is_stored ? &resolver->obstacles->stored : &resolver->obstacles->unstored;
    if (is_stored && resolver->forces)
        return true;
    if (list->count == 0 || strcmp(list->items[list->count - 1], path) != 0)
        strings_add(list, path);
    return false;
}

/* A parent that cannot be written to becomes a target too, so that it is opened up meanwhile. */
static void fit_parent(struct resolver *resolver, size_t index)
{
    char *path = path_parent(resolver->intent->targets[index].path);
    const bool is_needed = resolver->intent->targets[index].wanted.type != CAPTURE_ABSENT;
    const struct capture now = baseline_capture(resolver->baseline, path);
    const struct capture outcome = outcome_of(resolver, path);
    const struct capture made = {.type = CAPTURE_DIRECTORY, .mode = PARENT_MODE};
    if (outcome.type == CAPTURE_DIRECTORY) {
        if ((outcome.mode & S_IRWXU) != S_IRWXU)
            want(resolver, path, outcome);
    } else if (is_needed && now.type != CAPTURE_DIRECTORY &&
               (outcome.type == CAPTURE_ABSENT || meet_obstacle(resolver, path, &outcome))) {
        want(resolver, path, made);
    }
    free(path);
}

static void fit_children(struct resolver *resolver, size_t index)
{
    const struct target target = resolver->intent->targets[index];
    const struct known *top = baseline_find(resolver->baseline, target.path);
    if (!top || target.wanted.type == CAPTURE_DIRECTORY)
        return;
    for (const struct known *known = top; (known = baseline_next(known, top));) {
        if (outcome_of(resolver, known->path).type == CAPTURE_ABSENT)
            continue;
        if (target.wanted.type == CAPTURE_ABSENT) {
            want(resolver, target.path, target.expected);
            return;
        }
        if (meet_obstacle(resolver, known->path, &known->capture))
            want(resolver, known->path, (struct capture){0});
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct target *)a)->path, ((const struct target *)b)->path);
}

void undo_targets_resolve(const struct baseline *baseline, struct intent *intent, bool forces,
                          struct obstacles *obstacles)
{
    if (intent->count == 0)
        return;
    struct resolver resolver = {baseline, intent, map_new(), forces, obstacles};
    qsort(intent->targets, intent->count, sizeof *intent->targets, by_path);
    for (size_t i = 0; i < intent->count; i++)
        index_target(&resolver, i);
    for (size_t i = intent->count; i-- > 0;)
        fit_children(&resolver, i);
    for (size_t i = 0; i < intent->count; i++)
        fit_parent(&resolver, i);
    qsort(intent->targets, intent->count, sizeof *intent->targets, by_path);
    map_free(resolver.indexes, free);
}
