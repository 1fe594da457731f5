#include "fs/mount.h"

#include "client/client.h"
#include "core/task/signals.h"
#include "fs/content/cache.h"
#include "fs/control/server.h"
#include "fs/driver/writer.h"
#include "fs/flush.h"
#include "fs/mount_point.h"
#include "fs/store/journal_folders.h"
#include "fs/store/saves.h"

#include <signal.h>
#include <sys/resource.h>

enum { LAST_FLUSH_MS = 3000 };

struct mount {
    struct client *client;
    struct volume_host host;
    struct kernel *kernel;
    struct top *top;
    struct control_server *server;
    struct task_group *tasks;
    struct signals *signals;
    bool told_to_end;
};

static void await_signal(struct task *task, void *argument)
{
    struct mount *mount = argument;
    int number = 0;
    if (signals_wait(task, mount->signals, CLOCK_NEVER, &number) == 0) {
        mount->told_to_end = true;
        condition_signal(kernel_ended(mount->kernel));
    }
}

/* A sandbox may have been deleted while its journal waited for a mount. */
static void sweep_shelf(struct task *task, void *argument)
{
    struct provider *provider = argument;
    struct error error = {0};
    bool waiting = false;
    int result = journal_folders_sweep(task, provider, false, &waiting, &error);
    if (result == 0 && waiting && provider_refresh(task, provider, NULL) == 0)
        result = journal_folders_sweep(task, provider, true, &waiting, &error);
    if (result < 0)
        client_notice(provider_client(provider), "%s", error.text);
}

static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int start(struct task *task, struct mount *mount, const struct mount_options *options,
                 struct error *error)
{
    int result = control_server_claim(task, options->point, &mount->server, error);
    if (result == 0)
        result = mount_point_prepare(task, options->point, error);
    if (result < 0)
        return result;
    mount->top = top_new(mount->client, &mount->host, options->sandbox);
    result = kernel_mount(mount->kernel, mount->top, options->point, error);
    if (result == 0)
        result = control_server_start(mount->server, mount->kernel, mount->top, error);
    if (result < 0)
        return result;
    task_group_spawn(mount->tasks, await_signal, mount);
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(mount->client, i)); i++)
        task_group_spawn(mount->tasks, sweep_shelf, provider);
    return 0;
}

/* What cannot be sent in a moment stays in the journal for the next mount. */
static void wind_up(struct task *task, struct mount *mount)
{
    kernel_drain(mount->kernel);
    const bool all_closed = !kernel_is_mounted(mount->kernel);
    kernel_stop(task, mount->kernel);
    for (size_t i = 0; mount->top && i < mount->top->count; i++)
        writer_leave_all(mount->top->volumes[i], all_closed);
    if (mount->top && !control_server_was_forced(mount->server))
        flush_all(task, mount->kernel, mount->top, false, clock_ms() + LAST_FLUSH_MS, NULL);
}

int mount_run(struct task *task, struct client *client, const struct mount_options *options,
              struct error *error)
{
    uv_loop_t *loop = task_loop(task);
    allow_many_files();
    struct mount mount = {
        .client = client,
        .host = {.use_guest = options->use_guest,
                 .read_only = options->read_only,
                 .cache = cache_new(loop, (uint64_t)client_settings(client)->cache_bytes),
                 .saves = saves_new()},
        .tasks = task_group_new(loop),
        .signals = signals_open(loop, (const int[]){SIGINT, SIGTERM, SIGHUP, 0}),
    };
    mount.kernel = kernel_new(loop, &mount.host);
    const int result = start(task, &mount, options, error);
    if (result == 0)
        options->ready(options->context);
    while (result == 0 && kernel_is_mounted(mount.kernel) && !mount.told_to_end &&
           !control_server_was_forced(mount.server))
        condition_wait(task, kernel_ended(mount.kernel), CLOCK_NEVER);

    task_group_close(task, mount.tasks);
    wind_up(task, &mount);
    control_server_stop(task, mount.server);
    top_free(task, mount.top);
    kernel_free(mount.kernel);
    cache_free(task, mount.host.cache);
    saves_free(mount.host.saves);
    control_server_free(mount.server);
    signals_close(mount.signals);
    return result;
}
