#include "cli/screen/mount_news.h"

#include "cli/mount/mounts.h"
#include "core/link/session.h"
#include "fs/control/control.h"
#include "fs/store/conflicts.h"

enum { SAMPLE_MS = 2000, PARTING_MS = 1000 };

/* On a link's heartbeat where there is one, so that an idle screen is woken by nothing else. */
static void sample(struct task *task, void *argument)
{
    struct mount_news *news = argument;
    int64_t due = 0;
    do {
        if (clock_ms() < due)
            continue;
        size_t pending = mounts_count_pending(task, NULL);
        mux_set_files(news->mux, pending, conflicts_count());
        due = clock_ms() + SAMPLE_MS;
    } while (condition_wait(task, news->heartbeat, clock_ms() + SESSION_BEAT_OVERDUE_MS) !=
             -ECANCELED);
}

static void refresh(struct task *task, void *argument)
{
    (void)argument;
    control_refresh(task, NULL);
}

void mount_news_start(struct task *task, struct mount_news *news, struct client *client,
                      struct mux *mux, bool has_bar)
{
    news->mux = mux;
    news->heartbeat = client_heartbeat(client);
    news->sampler = task_group_new(task_loop(task));
    news->tellers = task_group_new(task_loop(task));
    if (has_bar)
        task_group_spawn(news->sampler, sample, news);
}

void mount_news_tell(void *news)
{
    task_group_spawn(((struct mount_news *)news)->tellers, refresh, NULL);
}

void mount_news_stop(struct task *task, struct mount_news *news)
{
    task_group_close(task, news->sampler);
    mount_news_tell(news); /* they take over the watch on its terminals */
    task_group_wait(task, news->tellers, 0, clock_ms() + PARTING_MS);
    task_group_close(task, news->tellers);
}
