#include "guest/history/fitting.h"

#include "core/base/path.h"

#include <string.h>
#include <sys/stat.h>

enum { PARENT_MODE = 0755 };

struct fitting {
    const struct baseline *baseline;
    struct intent *intent;
    struct map *indexes; /* of the targets, by path */
    bool forces;
    struct obstacles *obstacles;
};

static struct target *find(const struct fitting *fitting, const char *path)
{
    const size_t *index = map_get_text(fitting->indexes, path);
    return index ? &fitting->intent->targets[*index] : NULL;
}

static void index_target(struct fitting *fitting, size_t index)
{
    free(map_put_text(fitting->indexes, fitting->intent->targets[index].path,
                      mem_copy(&index, sizeof index)));
}

static void want(struct fitting *fitting, const char *path, struct capture wanted)
{
    if (find(fitting, path)) {
        find(fitting, path)->wanted = wanted;
        return;
    }
    const struct target target = {(char *)path, baseline_capture(fitting->baseline, path), wanted};
    intent_add(fitting->intent, &target);
    index_target(fitting, fitting->intent->count - 1);
}

static struct capture outcome_of(const struct fitting *fitting, const char *path)
{
    const struct target *target = find(fitting, path);
    return target ? target->wanted : baseline_capture(fitting->baseline, path);
}

/* Returns whether it may go. */
static bool meet_obstacle(struct fitting *fitting, const char *path, const struct capture *capture)
{
    const bool is_stored = capture->type != CAPTURE_OMITTED;
    struct strings *list = is_stored ? &fitting->obstacles->stored : &fitting->obstacles->unstored;
    if (is_stored && fitting->forces)
        return true;
    if (list->count == 0 || strcmp(list->items[list->count - 1], path) != 0)
        strings_add(list, path);
    return false;
}

/* A parent that cannot be written to becomes a target too, so that it is opened up meanwhile. */
static void fit_parent(struct fitting *fitting, size_t index)
{
    char *path = path_parent(fitting->intent->targets[index].path);
    const bool is_needed = fitting->intent->targets[index].wanted.type != CAPTURE_ABSENT;
    const struct capture now = baseline_capture(fitting->baseline, path);
    const struct capture outcome = outcome_of(fitting, path);
    const struct capture made = {.type = CAPTURE_DIRECTORY, .mode = PARENT_MODE};
    if (outcome.type == CAPTURE_DIRECTORY) {
        if ((outcome.mode & S_IRWXU) != S_IRWXU)
            want(fitting, path, outcome);
    } else if (is_needed && now.type != CAPTURE_DIRECTORY &&
               (outcome.type == CAPTURE_ABSENT || meet_obstacle(fitting, path, &outcome))) {
        want(fitting, path, made);
    }
    free(path);
}

static void fit_children(struct fitting *fitting, size_t index)
{
    const struct target target = fitting->intent->targets[index];
    const struct known *top = baseline_find(fitting->baseline, target.path);
    if (!top || target.wanted.type == CAPTURE_DIRECTORY)
        return;
    for (const struct known *known = top; (known = baseline_next(known, top));) {
        if (outcome_of(fitting, known->path).type == CAPTURE_ABSENT)
            continue;
        if (target.wanted.type == CAPTURE_ABSENT) {
            want(fitting, target.path, target.expected);
            return;
        }
        if (meet_obstacle(fitting, known->path, &known->capture))
            want(fitting, known->path, (struct capture){0});
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct target *)a)->path, ((const struct target *)b)->path);
}

void fitting_run(const struct baseline *baseline, struct intent *intent, bool forces,
                 struct obstacles *obstacles)
{
    if (intent->count == 0)
        return;
    struct fitting fitting = {baseline, intent, map_new(), forces, obstacles};
    qsort(intent->targets, intent->count, sizeof *intent->targets, by_path);
    for (size_t i = 0; i < intent->count; i++)
        index_target(&fitting, i);
    for (size_t i = intent->count; i-- > 0;)
        fit_children(&fitting, i);
    for (size_t i = 0; i < intent->count; i++)
        fit_parent(&fitting, i);
    qsort(intent->targets, intent->count, sizeof *intent->targets, by_path);
    map_free(fitting.indexes, free);
}
