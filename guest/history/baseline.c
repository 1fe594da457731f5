#include "guest/history/baseline.h"

#include "core/base/path.h"
#include "guest/history/ignore.h"

#include <string.h>

static struct known *first_child(const struct known *known)
{
    return LIST_ITEM(known->children.first, struct known, sibling);
}

static void set_capture(struct baseline *baseline, struct known *known,
                        const struct capture *capture)
{
    blobs_hold(baseline->blobs, capture, BLOB_IN_BASELINE);
    blobs_release(baseline->blobs, &known->capture, BLOB_IN_BASELINE);
    baseline->bytes = baseline->bytes - known->capture.size + capture->size;
    known->capture = *capture;
}

static struct known *add(struct baseline *baseline, struct known *parent, const char *path)
{
    const size_t size = strlen(path) + 1;
    struct known *known = mem_alloc(1, sizeof *known + size);
    memcpy(known->path, path, size);
    known->parent = parent;
    if (parent)
        list_append(&parent->children, &known->sibling);
    map_put_text(baseline->by_path, path, known);
    return known;
}

static void remove_tree(struct baseline *baseline, struct known *top)
{
    const struct known *end = top->parent;
    for (struct known *known = top; known && known != end;) {
        while (first_child(known))
            known = first_child(known);
        struct known *parent = known->parent;
        set_capture(baseline, known, &(struct capture){0});
        if (parent)
            list_remove(&parent->children, &known->sibling);
        map_remove_text(baseline->by_path, known->path);
        free(known->rules);
        free(known);
        known = parent;
    }
}

static void add_root(struct baseline *baseline)
{
    add(baseline, NULL, "")->capture = capture_omitted(OMISSION_EARLY);
}

void baseline_start(struct baseline *baseline, struct blobs *blobs)
{
    *baseline = (struct baseline){.blobs = blobs, .by_path = map_new()};
    add_root(baseline);
}

void baseline_free(struct baseline *baseline)
{
    remove_tree(baseline, baseline_find(baseline, ""));
    map_free(baseline->by_path, NULL);
}

void baseline_clear(struct baseline *baseline)
{
    remove_tree(baseline, baseline_find(baseline, ""));
    add_root(baseline);
}

struct known *baseline_find(const struct baseline *baseline, const char *path)
{
    return map_get_text(baseline->by_path, path);
}

static struct known *find_parent(const struct baseline *baseline, const char *path, size_t *length)
{
    const char *slash = memrchr(path, '/', *length);
    *length = slash ? (size_t)(slash - path) : 0;
    return map_get(baseline->by_path, path, *length);
}

struct capture baseline_capture(const struct baseline *baseline, const char *path)
{
    const struct known *known = baseline_find(baseline, path);
    if (known)
        return known->capture;
    for (size_t length = strlen(path); !known;)
        known = find_parent(baseline, path, &length);
    const bool hides = capture_is_omitted_as(&known->capture, OMISSION_GIT) ||
                       capture_is_omitted_as(&known->capture, OMISSION_IGNORED) ||
                       capture_is_omitted_as(&known->capture, OMISSION_EARLY);
    return hides ? known->capture : (struct capture){0};
}

struct known *baseline_set(struct baseline *baseline, const char *path,
                           const struct capture *capture, uint64_t stamp)
{
    struct known *known = baseline_find(baseline, path);
    if (capture->type == CAPTURE_ABSENT) {
        if (known && known->parent)
            remove_tree(baseline, known);
        return NULL;
    }
    struct known *parent = known ? NULL : find_parent(baseline, path, &(size_t){strlen(path)});
    if (parent)
        known = add(baseline, parent, path);
    if (!known)
        return NULL;
    while (capture->type != CAPTURE_DIRECTORY && first_child(known))
        remove_tree(baseline, first_child(known));
    set_capture(baseline, known, capture);
    known->stamp = stamp;
    return known;
}

struct known *baseline_next(const struct known *known, const struct known *top)
{
    if (first_child(known))
        return first_child(known);
    while (known != top && !known->sibling.next)
        known = known->parent;
    return known == top ? NULL : LIST_ITEM(known->sibling.next, struct known, sibling);
}

bool baseline_ignores(const struct known *parent, const char *path)
{
    for (const struct known *above = parent; above; above = above->parent) {
        const enum ignore_verdict verdict =
            above->rules ? ignore_judge(above->rules, path_below(above->path, path))
                         : IGNORE_UNDECIDED;
        if (verdict != IGNORE_UNDECIDED || above->is_repository)
            return verdict == IGNORE_YES;
    }
    return false;
}
