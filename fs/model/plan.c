#include "fs/model/plan.h"

#include "core/base/map.h"

#include <string.h>

/* What some changes touch: their paths, the directories above those, and their files. */
struct touched {
    struct map *paths;
    struct map *above;
    struct map *nodes;
};

static void touched_free(struct touched *touched)
{
    map_free(touched->paths, NULL);
    map_free(touched->above, NULL);
    map_free(touched->nodes, NULL);
}

static void block_path(struct touched *touched, const char *path, struct change *change)
{
    map_put_text(touched->paths, path, change);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        map_put(touched->above, path, (size_t)(slash - path), change);
}

static void block(struct touched *touched, struct change *change)
{
    if (!touched->paths)
        *touched = (struct touched){map_new(), map_new(), map_new()};
    block_path(touched, change->record.operation.path, change);
    if (record_other_path(&change->record))
        block_path(touched, record_other_path(&change->record), change);
    if (change->node)
        map_put(touched->nodes, &change->node, sizeof(void *), change);
}

static const struct change *path_blocker(const struct touched *touched, const char *path)
{
    const struct change *found = map_get_text(touched->above, path);
    for (size_t length = 0; !found && (length == 0 || path[length]);) {
        length += 1 + strcspn(path + length + 1, "/");
        found = map_get(touched->paths, path, length);
    }
    return found;
}

static const struct change *find_blocker(const struct touched *touched, const struct change *change)
{
    if (!touched->paths)
        return NULL;
    const char *other = record_other_path(&change->record);
    const struct change *found = path_blocker(touched, change->record.operation.path);
    if (!found && other)
        found = path_blocker(touched, other);
    return found ? found : map_get(touched->nodes, &change->node, sizeof(void *));
}

void plan_sort(struct model *model)
{
    struct pending *pending = model->pending;
    if (!pending->parked && !pending->any_held)
        return;
    struct touched touched = {0};
    pending->recovered = 0;
    LIST_EACH (change, &pending->changes, struct change, link) {
        const struct change *blocker =
            change->state == CHANGE_SENDING ? NULL : find_blocker(&touched, change);
        change->held = blocker                          ? blocker->held
                       : change->state == CHANGE_PARKED ? change->refusal
                                                        : 0;
        if (change->held)
            block(&touched, change);
        change->patient |= change->held != 0;
        pending->recovered += change->recovered && !change->held;
    }
    pending->any_held = touched.paths;
    touched_free(&touched);
    /* Nobody should wait for a lock behind a parked change. */
    LIST_EACH (change, &pending->changes, struct change, link)
        if (change->held && !change->in_doubt && change->record.operation.kind == FILE_CREATE)
            pending_remove(model, change);
}

void plan_retry(struct model *model, bool may_wake)
{
    LIST_EACH (change, &model->pending->changes, struct change, link) {
        if (change->state == CHANGE_PARKED)
            change->state = CHANGE_DUE;
        change->patient &= !may_wake;
    }
    plan_sort(model);
}

void plan_hurry(struct node *node)
{
    struct change *last =
        node->file ? LIST_ITEM(node->file->writes.last, struct change, in_file) : NULL;
    if (last)
        last->urgent = node->file->was_synced = model_of(node)->pending->any_urgent = true;
}

struct batch {
    struct change **changes;
    size_t count;
    uint64_t bytes;
    struct plan_limits limits;
};

static bool add(struct batch *batch, struct change *change)
{
    batch->bytes += record_has_data(&change->record) ? change->record.operation.size : 0;
    if (batch->count > 0 &&
        (batch->count == batch->limits.count || batch->bytes > batch->limits.bytes ||
         change->record.journal != batch->changes[0]->record.journal))
        return false;
    batch->changes[batch->count++] = change;
    return true;
}

/* Without `retries`, those that are due wait as if they were still parked. */
static void choose_in_order(const struct pending *pending, bool retries, struct batch *batch)
{
    struct touched waiting = {0};
    LIST_EACH (change, &pending->changes, struct change, link) {
        if (change->state == CHANGE_SENDING)
            break;
        if (change->held)
            continue;
        if (!retries && (change->state == CHANGE_DUE || find_blocker(&waiting, change)))
            block(&waiting, change);
        else if (!add(batch, change))
            break;
    }
    touched_free(&waiting);
}

static const struct change *first_urgent(struct pending *pending)
{
    bool any = false;
    LIST_EACH (change, &pending->changes, struct change, link) {
        if (change->urgent && change->state == CHANGE_QUEUED && !change->held)
            return change;
        any |= change->urgent;
    }
    pending->any_urgent = any;
    return NULL;
}

/* Its session's earlier changes go with it, so that each session's own order holds. */
static void choose_urgent(struct pending *pending, struct batch *batch)
{
    const struct change *urgent = pending->any_urgent ? first_urgent(pending) : NULL;
    if (!urgent || !urgent->session)
        return;
    struct touched others = {0};
    bool overtakes = false, is_free = true;
    LIST_EACH (change, &pending->changes, struct change, link) {
        if (change->held || change->state == CHANGE_DUE || change->session != urgent->session) {
            overtakes |= !change->held;
            block(&others, change);
        } else {
            is_free = change->state != CHANGE_SENDING && !find_blocker(&others, change) &&
                      change->record.operation.kind != FILE_CREATE;
            if (!is_free || !add(batch, change) || change == urgent)
                break;
        }
    }
    touched_free(&others);
    if (!overtakes || !is_free)
        batch->count = 0;
}

size_t plan_batch(struct model *model, enum lane lane, struct plan_limits limits,
                  struct change **changes)
{
    struct batch batch = {.changes = changes, .limits = limits};
    if (lane == LANE_URGENT && !model->pending->any_urgent)
        return 0;
    plan_sort(model);
    if (lane == LANE_URGENT) {
        choose_urgent(model->pending, &batch);
        return batch.count;
    }
    choose_in_order(model->pending, false, &batch);
    if (batch.count == 0 && model->pending->parked)
        choose_in_order(model->pending, true, &batch);
    return batch.count;
}
