#include "cli/screen/mount_news.h"

#include "core/base/map.h"
#include "core/link/session.h"
#include "fs/control/control.h"
#include "fs/store/conflicts.h"

enum { SAMPLE_MS = 2000, PARTING_MS = 1000 };

/* `counts` holds the merges last seen, for each mount of each sandbox. */
static bool has_merged(struct map *counts, const cJSON *entry)
{
    const char *mount = json_text(entry, "mount"), *sandbox = json_text(entry, "sandbox");
    if (!mount || !sandbox)
        return false;
    const int64_t count = json_integer(entry, "merges", 0);
    char *key = mem_format("%s:%s", sandbox, mount);
    int64_t *last = map_put_text(counts, key, mem_copy(&count, sizeof count));
    const bool risen = count > (last ? *last : 0);
    free(last);
    free(key);
    return risen && json_text(entry, "merged");
}

static void look(struct task *task, struct mount_news *news, struct map *counts, bool first)
{
    cJSON *entries = control_status(task, NULL);
    const cJSON *entry = NULL;
    uint64_t pending = 0;
    cJSON_ArrayForEach (entry, entries) {
        pending += (uint64_t)json_integer(entry, "pending", 0);
        if (has_merged(counts, entry) && !first)
            client_notice(news->client, "merged %s", json_text(entry, "merged"));
    }
    cJSON_Delete(entries);
    mux_set_files(news->mux, pending, conflicts_count());
}

/* On a link's heartbeat where there is one, so that an idle screen is woken by nothing else. */
static void sample(struct task *task, void *argument)
{
    struct mount_news *news = argument;
    struct map *counts = map_new();
    int64_t due = 0;
    do {
        if (clock_ms() < due)
            continue;
        look(task, news, counts, due == 0);
        due = clock_ms() + SAMPLE_MS;
    } while (condition_wait(task, client_heartbeat(news->client),
                            clock_ms() + SESSION_BEAT_OVERDUE_MS) != -ECANCELED);
    map_free(counts, free);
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
    news->client = client;
    news->sampler = task_group_new(task_loop(task));
    news->senders = task_group_new(task_loop(task));
    if (has_bar)
        task_group_spawn(news->sampler, sample, news);
}

void mount_news_tell(void *news)
{
    task_group_spawn(((struct mount_news *)news)->senders, refresh, NULL);
}

void mount_news_stop(struct task *task, struct mount_news *news)
{
    task_group_close(task, news->sampler);
    mount_news_tell(news); /* they take over the watch on its terminals */
    task_group_wait(task, news->senders, 0, clock_ms() + PARTING_MS);
    task_group_close(task, news->senders);
}
