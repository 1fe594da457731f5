#include "guest/watch/activity.h"

#include "guest/processes.h"

#include <fts.h>
#include <sys/stat.h>

enum { BUSY_PERCENT = 5, SEARCH_MS = 3000 };

struct measurement {
    const char *runtime_dir;
    int64_t busy_ms;
};

static void measure(void *argument)
{
    struct measurement *measurement = argument;
    measurement->busy_ms = processes_busy_ms(measurement->runtime_dir);
}

void activity_sample(struct task *task, struct activity *activity)
{
    if (activity->is_sampling || clock_ms() - activity->sampled_at < ACTIVITY_SAMPLE_MS)
        return;
    struct measurement measurement = {.runtime_dir = activity->runtime_dir};
    activity->is_sampling = true;
    task_offload(task, measure, &measurement);
    const int64_t busy_ms = measurement.busy_ms;
    activity->is_sampling = false;
    const int64_t now = clock_ms();
    if (activity->sampled_at != 0 &&
        (busy_ms - activity->busy_ms) * 100 > (now - activity->sampled_at) * BUSY_PERCENT)
        work_note(activity->work);
    activity->sampled_at = now;
    activity->busy_ms = busy_ms;
}

struct search {
    const char *root;
    int64_t newest_ms;
};

/* One walk an interval costs less than watching every directory all the time. */
static void search_changes(void *argument)
{
    struct search *search = argument;
    char *roots[] = {(char *)search->root, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return;
    const int64_t deadline = clock_ms() + SEARCH_MS;
    for (const FTSENT *entry = fts_read(walk); entry && clock_ms() < deadline;
         entry = fts_read(walk)) {
        if (entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            continue;
        const struct timespec changed = entry->fts_statp->st_ctim;
        const int64_t changed_ms = clock_ms_of(changed);
        if (changed_ms > search->newest_ms && changed_ms <= clock_wall_ms())
            search->newest_ms = changed_ms;
    }
    fts_close(walk);
}

int64_t activity_quiet_ms(struct task *task, struct activity *activity, int64_t interval_ms)
{
    if (work_quiet_ms(activity->work) >= interval_ms) {
        struct search search = {.root = activity->root};
        task_offload(task, search_changes, &search);
        work_note_earlier(activity->work, search.newest_ms);
    }
    return work_quiet_ms(activity->work);
}
