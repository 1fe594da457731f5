#include "guest/history/steps.h"

void steps_start(struct steps *steps, struct blobs *blobs)
{
    *steps = (struct steps){.blobs = blobs, .by_id = map_new()};
}

void steps_free(struct steps *steps)
{
    LIST_EACH (step, &steps->all, struct recorded, link)
        steps_drop(steps, step);
    map_free(steps->by_id, NULL);
}

struct recorded *steps_find(const struct steps *steps, uint64_t id)
{
    return map_get(steps->by_id, &id, sizeof id);
}

struct recorded *steps_add(struct steps *steps, struct timeline_step about)
{
    struct recorded *step = MEM_NEW(struct recorded);
    *step = (struct recorded){.about = about, .latest = map_new()};
    step->about.is_open = true;
    steps->last_id = LARGER(steps->last_id, about.id);
    list_append(&steps->all, &step->link);
    map_put(steps->by_id, &about.id, sizeof about.id, step);
    return step;
}

static void drop_edit(struct steps *steps, struct recorded *step, struct edit *edit)
{
    blobs_release(steps->blobs, &edit->before, BLOB_IN_STEP);
    blobs_release(steps->blobs, &edit->after, BLOB_IN_STEP);
    if (step->latest)
        map_remove_text(step->latest, edit->path);
    list_remove(&step->edits, &edit->link);
    steps->edit_count--;
    free(edit->path);
    free(edit);
}

void steps_add_edit(struct steps *steps, struct recorded *step, const struct edit *edit)
{
    steps->last_edit = LARGER(steps->last_edit, edit->ended);
    step->about.time = LARGER(step->about.time, edit->time);
    list_remove(&steps->all, &step->link);
    list_append(&steps->all, &step->link);
    blobs_hold(steps->blobs, &edit->after, BLOB_IN_STEP);

    struct edit *own = map_get_text(step->latest, edit->path);
    if (own && capture_equals(&own->after, &edit->before)) {
        blobs_release(steps->blobs, &own->after, BLOB_IN_STEP);
        own->after = edit->after;
        own->ended = edit->ended;
        own->time = edit->time;
        if (capture_equals(&own->before, &own->after) && !steps_is_omitted(own))
            drop_edit(steps, step, own);
        return;
    }
    blobs_hold(steps->blobs, &edit->before, BLOB_IN_STEP);
    own = mem_copy(edit, sizeof *edit);
    own->link = (struct list_link){0};
    own->path = mem_string(edit->path);
    list_append(&step->edits, &own->link);
    map_put_text(step->latest, own->path, own);
    steps->edit_count++;
}

void steps_close(struct recorded *step)
{
    if (step->latest)
        map_free(step->latest, NULL);
    step->latest = NULL;
    step->about.is_open = false;
}

void steps_drop(struct steps *steps, struct recorded *step)
{
    steps_close(step);
    LIST_EACH (edit, &step->edits, struct edit, link)
        drop_edit(steps, step, edit);
    list_remove(&steps->all, &step->link);
    map_remove(steps->by_id, &step->about.id, sizeof step->about.id);
    strings_free(&step->about.terminals);
    free(step);
}

bool steps_is_omitted(const struct edit *edit)
{
    return edit->before.type == CAPTURE_OMITTED || edit->after.type == CAPTURE_OMITTED;
}

bool steps_is_listed(const struct recorded *step)
{
    LIST_EACH (edit, &step->edits, struct edit, link) {
        if (!capture_is_omitted_as(&edit->before, OMISSION_GIT) &&
            !capture_is_omitted_as(&edit->after, OMISSION_GIT))
            return true;
    }
    return false;
}

bool steps_has_content(const struct recorded *step)
{
    LIST_EACH (edit, &step->edits, struct edit, link) {
        if (!steps_is_omitted(edit))
            return true;
    }
    return false;
}

struct recorded *steps_default(const struct steps *steps, bool passes_over_undone)
{
    struct recorded *newest[AUTHOR_UNDO + 1] = {0};
    bool has_turns = false;
    LIST_EACH (step, &steps->all, struct recorded, link) {
        if (!steps_is_listed(step))
            continue;
        has_turns |= step->about.author == AUTHOR_AGENT;
        if (!passes_over_undone || !step->about.is_undone)
            newest[step->about.author] = step;
    }
    return newest[has_turns ? AUTHOR_AGENT : AUTHOR_SANDBOX];
}
