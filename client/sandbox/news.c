#include "client/sandbox/news.h"

#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"
#include "core/base/file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <unistd.h>

#define NEWS_PREFIX "news-"

enum { POSTPONED_MS = 1000 };

struct subscription {
    uv_fs_event_t watch;
    struct sandbox *sandbox;
    struct task_group *looks;
    char *own_name;
    bool is_due;
};

static char *own_name(void)
{
    return mem_format(NEWS_PREFIX "%d", getpid());
}

/* The file's coming and going is the message, and its name says from whom. */
void news_send(struct sandbox *sandbox)
{
    char *directory = NULL;
    if (sandbox_directory(sandbox, PLACE_RUNTIME, &directory, NULL) < 0)
        return;
    char *name = own_name();
    char *path = mem_format("%s/%s", directory, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    unlink(path);
    file_close(&fd);
    free(path);
    free(name);
    free(directory);
}

static void look(struct task *task, void *argument)
{
    struct subscription *subscription = argument;
    while (subscription->is_due && !task_is_cancelled(task)) {
        subscription->is_due = false;
        gate_look(task, subscription->sandbox, NULL);
    }
}

static void on_event(uv_fs_event_t *watch, const char *name, int events, int status)
{
    (void)events;
    struct subscription *subscription = CONTAINER_OF(watch, struct subscription, watch);
    if (status < 0 || !name || !text_starts_with(name, NEWS_PREFIX) ||
        text_equals(name, subscription->own_name))
        return;
    registry_doubt(subscription->sandbox);
    subscription->is_due = true;
    if (task_group_count(subscription->looks) == 0)
        task_group_spawn(subscription->looks, look, subscription);
}

static void start_watching(struct subscription *subscription)
{
    char *directory = NULL;
    if (sandbox_directory(subscription->sandbox, PLACE_RUNTIME, &directory, NULL) == 0)
        uv_fs_event_start(&subscription->watch, on_event, directory, 0);
    free(directory);
}

static void start_watching_later(struct task *task, void *argument)
{
    struct subscription *subscription = argument;
    if (task_sleep_until(task, subscription->sandbox->needs_news_at) == 0)
        start_watching(subscription);
}

static void *subscribe(struct sandbox *sandbox)
{
    uv_loop_t *loop = client_loop(sandbox_client(sandbox));
    struct subscription *subscription = MEM_NEW(struct subscription);
    subscription->sandbox = sandbox;
    subscription->looks = task_group_new(loop);
    subscription->own_name = own_name();
    uv_fs_event_init(loop, &subscription->watch);
    if (clock_ms() < sandbox->needs_news_at)
        task_group_spawn(subscription->looks, start_watching_later, subscription);
    else
        start_watching(subscription);
    return subscription;
}

static void free_subscription(uv_handle_t *watch)
{
    struct subscription *subscription = CONTAINER_OF(watch, struct subscription, watch);
    free(subscription->own_name);
    free(subscription);
}

static void unsubscribe(struct task *task, void *part)
{
    struct subscription *subscription = part;
    uv_fs_event_stop(&subscription->watch);
    task_group_close(task, subscription->looks);
    uv_close((uv_handle_t *)&subscription->watch, free_subscription);
}

void news_postpone(struct sandbox *sandbox)
{
    sandbox->needs_news_at = clock_ms() + POSTPONED_MS;
}

void news_subscribe(struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {subscribe, unsubscribe};
    sandbox_part(sandbox, &kind);
}
