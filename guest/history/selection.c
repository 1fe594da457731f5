#include "guest/history/selection.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>

bool selection_covers(const struct timeline_request *request, const struct edit *edit)
{
    const enum capture_type before = edit->before.type, after = edit->after.type;
    const bool is_way = request->question >= TIMELINE_PLAN && before != after &&
                        (before == CAPTURE_ABSENT || before == CAPTURE_DIRECTORY);
    for (size_t i = 0; i < request->paths.count; i++) {
        const char *path = request->paths.items[i];
        if (path_below(path, edit->path) ||
            ((is_way || steps_is_omitted(edit)) && path_below(edit->path, path)))
            return true;
    }
    return request->paths.count == 0;
}

static void add(struct selection *selection, const struct edit *edit)
{
    selection->edits =
        mem_grow(selection->edits, &selection->capacity, selection->count + 1, sizeof *edit);
    struct edit *copy = &selection->edits[selection->count++];
    *copy = *edit;
    copy->path = mem_string(edit->path);
    blobs_hold(selection->blobs, &edit->before, BLOB_IN_STEP);
    blobs_hold(selection->blobs, &edit->after, BLOB_IN_STEP);
}

static int by_path_and_age(const void *a, const void *b)
{
    const struct edit *one = a, *other = b;
    const int order = strcmp(one->path, other->path);
    return order ? order : (one->began > other->began) - (one->began < other->began);
}

static void add_step(struct selection *selection, const struct recorded *step, int64_t since,
                     const struct timeline_request *request)
{
    LIST_EACH (edit, &step->edits, struct edit, link) {
        if (edit->time >= since && selection_covers(request, edit))
            add(selection, edit);
    }
}

static void sort(struct selection *selection)
{
    if (selection->count > 0)
        qsort(selection->edits, selection->count, sizeof *selection->edits, by_path_and_age);
}

struct selection selection_of_step(const struct steps *steps, const struct recorded *step,
                                   const struct timeline_request *request)
{
    struct selection selection = {.blobs = steps->blobs};
    add_step(&selection, step, INT64_MIN, request);
    sort(&selection);
    return selection;
}

struct selection selection_since(const struct steps *steps, int64_t time,
                                 const struct timeline_request *request)
{
    struct selection all = {.blobs = steps->blobs}, sums = all;
    LIST_EACH (step, &steps->all, struct recorded, link)
        add_step(&all, step, time, request);
    sort(&all);
    for (struct run run = {0}; selection_next(&all, &run);) {
        struct edit sum = run.edits[0];
        for (size_t i = 1; i < run.count; i++) {
            if (run.edits[i].ended > sum.ended) {
                sum.ended = run.edits[i].ended;
                sum.after = run.edits[i].after;
            }
        }
        if (steps_is_omitted(&sum) || !capture_equals(&sum.before, &sum.after))
            add(&sums, &sum);
    }
    selection_free(&all);
    return sums;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        blobs_release(selection->blobs, &selection->edits[i].before, BLOB_IN_STEP);
        blobs_release(selection->blobs, &selection->edits[i].after, BLOB_IN_STEP);
        free(selection->edits[i].path);
    }
    free(selection->edits);
}

bool selection_next(const struct selection *selection, struct run *run)
{
    const size_t first = run->edits ? (size_t)(run->edits - selection->edits) + run->count : 0;
    if (first == selection->count)
        return false;
    *run = (struct run){&selection->edits[first], 1};
    while (first + run->count < selection->count &&
           text_equals(run->edits[run->count].path, run->edits->path))
        run->count++;
    return true;
}

const struct capture *selection_omitted(const struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct edit *edit = &run->edits[i];
        if (steps_is_omitted(edit))
            return edit->before.type == CAPTURE_OMITTED ? &edit->before : &edit->after;
    }
    return NULL;
}
