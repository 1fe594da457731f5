#include "client/terminals/status_poll.h"

#include "client/sandbox/hold.h"
#include "client/terminals/last_seen.h"
#include "client/terminals/roster.h"
#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <sys/stat.h>

#define STAMP_FILE "terminals-asked"

enum { TIMEOUT_MS = 4000 };

struct summary {
    size_t running;
    size_t waiting;
    int64_t quiet_since; /* CLOCK_NEVER if one was working */
};

static struct summary summarize(const struct sandbox *sandbox)
{
    struct term_list list = {0};
    last_seen_load_list(sandbox, &list);
    struct summary summary = {0};
    for (size_t i = 0; i < list.count; i++) {
        const struct term_status *status = &list.items[i];
        summary.running += status->activity != TERM_EXITED;
        summary.waiting += status->activity == TERM_WAITING;
        summary.quiet_since = LARGER(
            summary.quiet_since, status->state == TERM_STATE_UNKNOWN ? CLOCK_NEVER : status->since);
    }
    free(list.items);
    return summary;
}

bool status_poll_has_programs(const struct sandbox *sandbox)
{
    return summarize(sandbox).running > 0;
}

size_t status_poll_waiting(const struct sandbox *sandbox)
{
    return summarize(sandbox).waiting;
}

/* NULL if there is no cache. */
static char *stamp_path(const struct sandbox *sandbox)
{
    char *directory = NULL;
    char *path = sandbox_directory(sandbox, PLACE_CACHE, &directory, NULL) == 0
                     ? path_join(directory, STAMP_FILE)
                     : NULL;
    free(directory);
    return path;
}

bool status_poll_would_disturb(const struct sandbox *sandbox)
{
    const int64_t interval = hold_own_interval_ms(sandbox);
    char *path = stamp_path(sandbox);
    struct stat stamp;
    const bool was_asked = path && stat(path, &stamp) == 0;
    free(path);
    if (interval == 0 || !was_asked || hold_end(sandbox) > clock_wall_ms())
        return false;
    const int64_t asked = clock_ms_of(stamp.st_mtim);
    return asked - interval >= summarize(sandbox).quiet_since &&
           clock_wall_ms() - asked < 2 * interval;
}

void status_poll_note(const struct sandbox *sandbox)
{
    char *path = last_seen_has_list(sandbox) ? stamp_path(sandbox) : NULL;
    if (path)
        file_touch(path);
    free(path);
}

static void signal_change(void *changed)
{
    condition_signal(changed);
}

void status_poll_run(struct task *task, struct sandbox *sandbox)
{
    if (sandbox_state(sandbox) != SANDBOX_RUNNING || !status_poll_has_programs(sandbox))
        return;
    struct condition changed = {0};
    struct roster *roster = roster_open(sandbox, true, signal_change, &changed);
    const int64_t deadline = clock_ms() + TIMEOUT_MS;
    while (!roster_is_settled(roster) && condition_wait(task, &changed, deadline) == 0)
        continue;
    if (roster_is_current(roster))
        status_poll_note(sandbox);
    roster_close(task, roster);
}
