#include "cli/screen/mount_news.h"

#include "cli/mount/mounts.h"
#include "fs/control/control.h"
#include "fs/store/conflicts.h"

enum { SAMPLE_MS = 3000, PARTING_MS = 1000 };

static void sample(struct task *task, void *mux)
{
    do {
        size_t pending = mounts_count_pending(task, NULL);
        mux_set_files(mux, pending, conflicts_count());
    } while (task_sleep(task, SAMPLE_MS) == 0);
}

static void refresh(struct task *task, void *argument)
{
    (void)argument;
    control_refresh(task, NULL);
}

void mount_news_start(struct task *task, struct mount_news *news, struct mux *mux, bool has_bar)
{
    news->sampler = task_group_new(task_loop(task));
    news->tellers = task_group_new(task_loop(task));
    if (has_bar)
        task_group_spawn(news->sampler, sample, mux);
}

void mount_news_tell(void *news)
{
    task_group_spawn(((struct mount_news *)news)->tellers, refresh, NULL);
}

void mount_news_stop(struct task *task, struct mount_news *news)
{
    task_group_close(task, news->sampler);
    task_group_wait(task, news->tellers, 0, clock_ms() + PARTING_MS);
    task_group_close(task, news->tellers);
}
