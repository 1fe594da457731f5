#include "cli/mount/terminal_watch.h"

#include "client/sandbox/directory.h"
#include "client/terminals/notice.h"
#include "client/terminals/roster.h"
#include "client/terminals/status_poll.h"
#include "core/base/map.h"

bool terminal_watch_is_needed(const struct sandbox *sandbox)
{
    return status_poll_has_programs(sandbox);
}

static void note_change(void *changed)
{
    condition_signal(changed);
}

/* Returns whether it took any time, in which the roster may have changed. */
static bool announce_next(struct task *task, struct sandbox *sandbox, const struct roster *roster,
                          struct notice_log *log)
{
    const struct term_status *status = NULL;
    for (size_t i = 0; !status && i < roster_count(roster); i++) {
        const struct term_status *each = roster_entry(roster, i);
        if (each->activity == TERM_WAITING && notice_log_add(log, notice_key(sandbox, each)) &&
            !notice_is_taken_over())
            status = each;
    }
    if (!status)
        return false;
    char *text = notice_text(sandbox, status);
    struct error error;
    if (notice_claim(task, notice_key(sandbox, status))) {
        const int64_t next = clock_ms() + NOTICE_GAP_MS;
        const int result = notice_send(task, sandbox_client(sandbox), text, &error);
        if (result < 0 && result != -ENOTSUP && result != -ECANCELED)
            client_notice(sandbox_client(sandbox), "%s", error.text);
        task_sleep_until(task, next);
    }
    free(text);
    return true;
}

/* Once asked for, a link reconnects and watches by itself. */
static void watch(struct task *task, void *sandbox)
{
    struct condition changed = {0};
    struct notice_log log = {0};
    struct roster *roster = roster_open(sandbox, true, note_change, &changed);
    while (!task_is_cancelled(task)) {
        if (!roster_is_current(roster) || !announce_next(task, sandbox, roster, &log))
            condition_wait(task, &changed, CLOCK_NEVER);
    }
    roster_close(task, roster);
    notice_log_free(&log);
}

void terminal_watch_run(struct task *task, struct client *client, const struct sandbox *only)
{
    struct task_group *watches = task_group_new(task_loop(task));
    struct map *watched = map_new();
    do {
        struct sandbox **all = directory_all(client);
        for (size_t i = 0; all[i]; i++) {
            const uintptr_t key = (uintptr_t)all[i];
            if ((!only || all[i] == only) && !map_get(watched, &key, sizeof(key)) &&
                terminal_watch_is_needed(all[i])) {
                map_put(watched, &key, sizeof(key), all[i]);
                task_group_spawn(watches, watch, all[i]);
            }
        }
        free(all);
    } while (condition_wait(task, client_changed(client), CLOCK_NEVER) == 0);
    task_group_close(task, watches);
    map_free(watched, NULL);
}
