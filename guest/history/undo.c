#include "guest/history/undo.h"

#include "core/base/clock.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "guest/history/restore.h"

#include <sys/statvfs.h>

/* Undoing an undo brings its step back, and so on down. */
static void mark_undone(struct ledger *ledger, uint64_t id)
{
    bool is_undone = true;
    for (struct recorded *step = steps_find(&ledger->steps, id); step; is_undone = !is_undone) {
        step->about.is_undone = is_undone;
        ledger_note_step(ledger, step);
        step = step->undoes_all ? steps_find(&ledger->steps, step->about.undoes) : NULL;
    }
}

/* Rules for ignoring go last, since they could hide the others. */
static void scan_targets(struct scan *scan, const struct intent *intent)
{
    dirty_paths_read(scan->dirty_paths);
    for (int takes_rules = 0; takes_rules <= 1; takes_rules++) {
        for (size_t i = 0; i < intent->count; i++) {
            const char *path = intent->targets[i].path;
            if (text_equals(path_name(path), ".gitignore") == takes_rules)
                scan_path(scan, path, false);
        }
    }
}

static uint64_t record(struct scan *scan, bool has_succeeded)
{
    struct ledger *ledger = scan->ledger;
    const struct intent *intent = &ledger->intent;
    const uint64_t id = ledger->steps.last_id + 1;
    struct recorded *step =
        steps_add(&ledger->steps,
                  (struct timeline_step){.id = id, .author = AUTHOR_UNDO, .undoes = intent->step});
    step->undoes_all = has_succeeded && intent->is_whole;
    ledger_note_step(ledger, step);
    scan->authors->undo = step;
    scan_targets(scan, intent);
    scan->authors->undo = NULL;
    steps_close(step);
    if (step->undoes_all)
        mark_undone(ledger, intent->step);
    const bool is_listed = steps_is_listed(step);
    if (!is_listed)
        ledger_drop_step(ledger, step);
    ledger_intend(ledger, (struct intent){0});
    ledger_flush(ledger);
    return is_listed ? id : 0;
}

static int carry_out(struct scan *scan, enum restore_manner manner, uint64_t *made,
                     struct error *error)
{
    struct ledger *ledger = scan->ledger;
    const int result = restore_run(scan->root, ledger->blobs, &ledger->intent, manner, error);
    if (result < 0)
        restore_run(scan->root, ledger->blobs, &ledger->intent, RESTORE_BACK, NULL);
    *made = record(scan, result == 0);
    return result;
}

void undo_resume(struct scan *scan)
{
    if (scan->ledger->intent.step == 0)
        return;
    scan_path(scan, "", false);
    carry_out(scan, RESTORE_REST, &(uint64_t){0}, NULL);
}

static int check_expected(const struct scan *scan, const struct intent *intent, struct error *error)
{
    for (size_t i = 0; i < intent->count; i++) {
        const struct target *target = &intent->targets[i];
        const struct capture now = baseline_capture(&scan->ledger->baseline, target->path);
        if (now.type == CAPTURE_OMITTED || !capture_equals(&now, &target->expected))
            return error_set(error, EAGAIN, "%s keeps changing", target->path);
    }
    return 0;
}

/* Whatever goes has to be in the store, and whole. If it is not, it is stored again. */
static int check_stored(struct scan *scan, const struct target *target, struct buf *content,
                        struct error *error)
{
    struct blobs *blobs = scan->ledger->blobs;
    if (blobs_read(blobs, &target->expected, content) < 0) {
        struct known *known = baseline_find(&scan->ledger->baseline, target->path);
        if (known)
            known->stamp = 0;
        scan_path(scan, target->path, false);
        if (blobs_read(blobs, &target->expected, content) < 0)
            return error_set(error, EIO, "%s cannot be kept first", target->path);
    }
    return blobs_read(blobs, &target->wanted, content) < 0
               ? error_set(error, EIO, "the earlier version of %s is lost", target->path)
               : 0;
}

static int check_feasible(struct scan *scan, const struct intent *intent, struct error *error)
{
    struct buf content = {0};
    uint64_t bytes = 0;
    int result = 0;
    for (size_t i = 0; result == 0 && i < intent->count; i++) {
        result = check_stored(scan, &intent->targets[i], &content, error);
        bytes += intent->targets[i].wanted.size;
    }
    buf_free(&content);
    struct statvfs disk;
    if (result == 0 && fstatvfs(scan->root, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < bytes)
        result = error_set(error, ENOSPC, "the sandbox's disk has no room for the files");
    return result == 0 && scan->problem.code ? error_from(error, &scan->problem) : result;
}

int undo_run(struct scan *scan, struct intent intent, bool forces, struct obstacles *obstacles,
             uint64_t *made, struct error *error)
{
    struct ledger *ledger = scan->ledger;
    *made = 0;
    scan_targets(scan, &intent);
    authors_settle(scan->authors, CLOCK_NEVER);
    int result = check_expected(scan, &intent, error);
    if (result == 0)
        undo_targets_resolve(&ledger->baseline, &intent, forces, obstacles);
    const bool is_clear = obstacles->stored.count + obstacles->unstored.count == 0;
    if (result == 0 && is_clear)
        result = check_feasible(scan, &intent, error);
    if (result < 0 || !is_clear) {
        intent_free(&intent);
        return result;
    }
    const struct recorded *step = steps_find(&ledger->steps, intent.step);
    if (step)
        authors_close(scan->authors, step);
    ledger_intend(ledger, intent);
    if (ledger_flush(ledger) == 0)
        return carry_out(scan, RESTORE_ALL, made, error);
    ledger_intend(ledger, (struct intent){0});
    return error_set(error, ENOSPC, "the sandbox's disk has no room for the history");
}
