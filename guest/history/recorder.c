#include "guest/history/recorder.h"

#include "guest/history/retention.h"
#include "guest/history/undo.h"
#include "guest/history_ipc/ipc.h"

#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

enum {
    GATHER_MS = 5,      /* between two readings of events */
    LULL_MS = 10,       /* a pass waits for so much quiet, and so keeps out of a checkout's way */
    OMITTED_MS = 1000,  /* when only omitted directories were touched */
    OVERDUE_MS = 30000, /* when there is no lull */
    SLICE_MS = 2,
    COST_SHARE = 40, /* passes that are not urgent take one part in this of the time, */
    CREDIT_MS = 500 * COST_SHARE, /* and may save that up */
    RETRY_MS = 60000,
    RETRY_LARGE_MS = 600000,
    TRIM_MS = 60000,
    /* A trim looks at every kept version, so the longer it took, the more is stored before the
       next. */
    TRIM_BYTES = 4 << 20,
    TRIM_BYTES_A_MS = 1 << 20,
    TRIM_BYTES_MAX = 64 << 20,
};

static bool is_on(const struct recorder *recorder)
{
    return recorder->scan.problem.code == 0;
}

static void note_short_of_space(struct recorder *recorder)
{
    error_format(&recorder->scan.problem, ENOSPC, "the sandbox's disk is short of room; free some");
}

static bool admits(void *context, uint64_t bytes)
{
    struct recorder *recorder = context;
    return retention_make_space(&recorder->ledger, bytes, 0);
}

/* The steps stay, for when it is on again. */
static void turn_off(struct recorder *recorder)
{
    authors_settle(&recorder->authors, CLOCK_NEVER);
    authors_close(&recorder->authors, NULL);
    dirty_paths_clear(&recorder->dirty_paths);
    baseline_clear(&recorder->ledger.baseline);
    blobs_sweep(recorder->ledger.blobs);
    if (ledger_rewrite(&recorder->ledger) < 0)
        ledger_erase(&recorder->ledger);
    recorder->retry_at =
        clock_ms() + (recorder->scan.problem.code == -E2BIG ? RETRY_LARGE_MS : RETRY_MS);
}

static void turn_on(struct recorder *recorder)
{
    recorder->retry_at = 0;
    scan_start(&recorder->scan);
    recorder_hurry(recorder);
}

static void trim(struct recorder *recorder)
{
    struct ledger *ledger = &recorder->ledger;
    if (recorder->trimmed_edit != ledger->steps.last_edit)
        recorder->trim_at = SMALLER(recorder->trim_at, clock_ms() + TRIM_MS);
    recorder->trimmed_edit = ledger->steps.last_edit;
    const int64_t began = clock_ms();
    if (began < recorder->trim_at && blobs_bytes(ledger->blobs) < recorder->trim_at_bytes)
        return;
    recorder->trim_at = retention_trim(ledger, recorder->store);
    const uint64_t cost = (uint64_t)(clock_ms() - began) * TRIM_BYTES_A_MS;
    recorder->trim_at_bytes =
        blobs_bytes(ledger->blobs) + SMALLER(TRIM_BYTES + cost, (uint64_t)TRIM_BYTES_MAX);
}

static void tidy(struct recorder *recorder)
{
    struct ledger *ledger = &recorder->ledger;
    trim(recorder);
    if ((ledger_flush(ledger) < 0 || !retention_make_space(ledger, 0, 0)) && is_on(recorder))
        note_short_of_space(recorder);
    if (!is_on(recorder) && !recorder->retry_at)
        turn_off(recorder);
    if (!recorder->is_passing && recorder->authors.findings.count == 0 &&
        ledger_is_bloated(ledger)) {
        ledger_rewrite(ledger);
        malloc_trim(0); /* the loop may not turn again for days */
    }
}

void recorder_give_way(struct recorder *recorder, uint64_t bytes)
{
    if (!retention_make_space(&recorder->ledger, 0, bytes)) {
        note_short_of_space(recorder);
        turn_off(recorder);
        retention_make_space(&recorder->ledger, 0, bytes);
    }
}

bool recorder_listen(struct recorder *recorder)
{
    if (recorder->retry_at && recorder->retry_at <= clock_ms())
        turn_on(recorder);
    dirty_paths_read(&recorder->dirty_paths);
    condition_signal(&recorder->stirred);
    return is_on(recorder);
}

void recorder_hurry(struct recorder *recorder)
{
    if (is_on(recorder))
        scan_check_root(&recorder->scan);
    dirty_paths_begin_pass(&recorder->dirty_paths);
    recorder->is_passing = recorder->is_urgent = true;
    condition_signal(&recorder->stirred);
}

/* One that is not urgent ends as soon as it finds that the tree is not at rest. */
static void run_slice(struct recorder *recorder)
{
    struct dirty_paths *dirty_paths = &recorder->dirty_paths;
    const int64_t began = clock_ms();
    const bool is_urgent = recorder->is_urgent;
    if (!is_urgent)
        dirty_paths_begin_pass(dirty_paths);
    const int64_t stirred = LARGER(dirty_paths->last_event_at, began - LULL_MS);
    do
        recorder->is_passing = scan_advance(&recorder->scan);
    while (recorder->is_passing && clock_ms() < began + SLICE_MS &&
           (is_urgent || dirty_paths->last_event_at <= stirred));
    recorder->is_urgent &= recorder->is_passing;
    recorder->behind_since = recorder->is_passing ? recorder->behind_since : 0;
    if (!is_urgent)
        recorder->debt_ms =
            LARGER(recorder->debt_ms, began - CREDIT_MS) + (clock_ms() - began) * COST_SHARE;
}

/* When the earliest event came that has not been looked at. */
static int64_t unseen_since(const struct recorder *recorder)
{
    const struct dirty_paths *dirty_paths = &recorder->dirty_paths;
    if (recorder->is_passing || dirty_paths->running.first)
        return 0;
    return dirty_paths->waiting.first
               ? CONTAINER_OF(dirty_paths->waiting.first, struct dirty_path, link)->first
               : CLOCK_NEVER;
}

static int64_t slice_due(struct recorder *recorder)
{
    const struct dirty_paths *dirty_paths = &recorder->dirty_paths;
    const size_t count = map_count(dirty_paths->by_path);
    if (recorder->is_urgent || count > SCAN_ENTRIES_MAX || (recorder->is_passing && count == 0))
        return 0;
    if (count == 0) {
        recorder->behind_since = 0;
        return CLOCK_NEVER;
    }
    if (!recorder->behind_since)
        recorder->behind_since = LARGER(unseen_since(recorder), 1);
    const int64_t since = recorder->behind_since, stirred = dirty_paths->last_event_at;
    if (stirred < since)
        return since + OMITTED_MS;
    const int64_t wanted = SMALLER(stirred + LULL_MS, since + OVERDUE_MS);
    return SMALLER(LARGER(wanted, recorder->debt_ms), stirred + AUTHORS_QUIET_MS);
}

static void read_events(struct task *task, void *argument)
{
    struct recorder *recorder = argument;
    struct io *io = io_adopt(task_loop(task), fcntl(recorder->dirty_paths.fd, F_DUPFD_CLOEXEC, 0));
    while (io_wait_readable(task, io, CLOCK_NEVER) == 0) {
        recorder_listen(recorder);
        task_sleep(task, GATHER_MS);
    }
    io_close(io);
}

static bool has_lost_store(const struct recorder *recorder)
{
    struct stat status;
    return fstat(recorder->ledger.fd, &status) == 0 && status.st_nlink == 0;
}

void recorder_run(struct task *task, struct recorder *recorder)
{
    struct task_group *reading = task_group_new(task_loop(task));
    task_group_spawn(reading, read_events, recorder);
    while (!task_is_cancelled(task) && !has_lost_store(recorder)) {
        /* After a freeze, what the kernel holds may be the rest of a burst. */
        dirty_paths_read(&recorder->dirty_paths);
        if (slice_due(recorder) <= clock_ms())
            run_slice(recorder);
        const int64_t now = clock_ms();
        authors_settle(&recorder->authors, now);
        authors_close_finished(&recorder->authors, SMALLER(now, unseen_since(recorder)));
        tidy(recorder);
        const int64_t closing = authors_due(&recorder->authors);
        int64_t due = slice_due(recorder);
        if (due <= now) {
            task_yield(task);
            continue;
        }
        due = closing > now ? SMALLER(due, closing) : due;
        condition_wait(task, &recorder->stirred, SMALLER(due, recorder->trim_at));
    }
    task_group_close(task, reading);
}

int recorder_catch_up(struct task *task, struct recorder *recorder, struct error *error)
{
    if (!is_on(recorder) && recorder->retry_at)
        turn_on(recorder);
    recorder_listen(recorder);
    recorder_hurry(recorder);
    while (recorder->is_urgent) {
        run_slice(recorder);
        if (recorder->is_urgent && task_yield(task) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
    authors_settle(&recorder->authors, CLOCK_NEVER);
    authors_close_bursts(&recorder->authors);
    recorder->trim_at = 0;
    tidy(recorder);
    return is_on(recorder)
               ? 0
               : error_set(error, ENOTSUP, "the history is off: %s", recorder->scan.problem.text);
}

int recorder_open(struct recorder *recorder, const char *store, const char *root,
                  struct error *error)
{
    *recorder = (struct recorder){
        .store = store,
        .root = root,
        .authors.ledger = &recorder->ledger,
        .scan = {.ledger = &recorder->ledger,
                 .authors = &recorder->authors,
                 .dirty_paths = &recorder->dirty_paths,
                 .admits = admits,
                 .context = recorder,
                 .root = -1},
    };
    char *folder = ipc_folder(store, root);
    int result = dirty_paths_open(&recorder->dirty_paths, root, folder);
    if (result < 0)
        result = error_set(error, result, "inotify is not to be had: %s", strerror(-result));
    else if ((result = ledger_open(&recorder->ledger, folder, error)) < 0)
        dirty_paths_close(&recorder->dirty_paths);
    free(folder);
    if (result < 0)
        return result;
    turn_on(recorder);
    undo_resume(&recorder->scan);
    return 0;
}

void recorder_close(struct recorder *recorder)
{
    authors_free(&recorder->authors);
    ledger_flush(&recorder->ledger);
    scan_free(&recorder->scan);
    dirty_paths_close(&recorder->dirty_paths);
    ledger_close(&recorder->ledger);
}
