#include "fs/mount.h"

#include "cli/context.h"
#include "cli/mount/background.h"
#include "cli/mount/mounts.h"
#include "cli/mount/terminal_watch.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/link/share/ask.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/trust.h"
#include "core/base/text.h"
#include "fs/control/control.h"
#include "fs/kernel/replayer.h"
#include "fs/mount_point.h"

enum { BRIEF_WAIT_MS = 1500, FIRST_LISTING_MS = 60000, LOOK_MS = 50 };

struct launch {
    struct client *client;
    struct mount_options options;
    struct background *background; /* NULL in the foreground */
    struct task_group *tasks;
};

static bool shows_anything(const struct client *client)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++)
        if (provider_sandbox(provider, 0) || provider_is_listed(provider))
            return true;
    return false;
}

static void await_answer(struct task *task, const struct provider *provider, int64_t deadline)
{
    while (!provider_has_answered(provider) &&
           condition_wait(task, client_changed(provider_client(provider)), deadline) == 0)
        continue;
}

/* One provider that answers, or sandboxes that are remembered, are enough to mount with. */
static int list_providers(struct task *task, struct client *client, struct error *error)
{
    directory_refresh(client, 0);
    const int64_t began = clock_ms();
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++)
        await_answer(task, provider, began + BRIEF_WAIT_MS);
    while (!shows_anything(client) && directory_is_refreshing(client) &&
           clock_ms() < began + FIRST_LISTING_MS)
        directory_await(task, client, clock_ms() + LOOK_MS);
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        const struct error *problem = provider_problem(provider);
        if (problem && (!shows_anything(client) ||
                        (problem->code == SANDBOX_NO_ENTRY && !client_provider(client, 1))))
            return error_from(error, problem);
        if (problem)
            client_notice(client, "%s", problem->text);
    }
    return 0;
}

/* A sandbox that is remembered can be mounted offline. */
static int find_sandbox(struct task *task, struct client *client, const char *name,
                        struct sandbox **sandbox, struct error *error)
{
    if (directory_recall(client, name, sandbox, NULL) < 0)
        return directory_find(task, client, name, sandbox, error);
    const struct provider *provider = sandbox_provider(*sandbox);
    directory_refresh(client, 0);
    await_answer(task, provider, clock_ms() + BRIEF_WAIT_MS);
    const struct error *problem = provider_problem(provider);
    if (problem && problem->code == SANDBOX_NO_ENTRY)
        return error_from(error, problem);
    return directory_recall(client, name, sandbox, NULL) == 0
               ? 0
               : directory_find(task, client, name, sandbox, error);
}

static void tell_of_guards(const struct launch *launch)
{
    struct sandbox **all = directory_all(launch->client);
    const struct sandbox *guarded = NULL;
    size_t count = 0;
    for (size_t i = 0; all[i]; i++) {
        if ((!launch->options.sandbox || all[i] == launch->options.sandbox) &&
            !trust_holds(all[i])) {
            guarded = all[i];
            count++;
        }
    }
    if (count > 0 || !all[0])
        client_notice(launch->client,
                      "git and outward symlinks do not work on the mount until 'easel trust %s'",
                      count == 1 ? sandbox_title(guarded) : "NAME");
    free(all);
}

static void give_cautions(const struct launch *launch)
{
    const struct sandbox *only = launch->options.sandbox;
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(launch->client, i)); i++) {
        if (provider_caution(provider) && (!only || sandbox_provider(only) == provider))
            client_notice(launch->client, "in provider %s, %s", provider_name(provider),
                          provider_caution(provider));
    }
}

static void look_out(struct task *task, void *argument)
{
    const struct launch *launch = argument;
    terminal_watch_run(task, launch->client, launch->options.sandbox);
}

/* Whoever mounts is about to use a sandbox, though it is not known which. */
static void preconnect(struct task *task, void *argument)
{
    const struct launch *launch = argument;
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(launch->client, i)); i++)
        share_preconnect(task, provider);
}

static void on_ready(void *context)
{
    struct launch *launch = context;
    if (launch->options.use_guest)
        task_group_spawn(launch->tasks, look_out, launch);
    tell_of_guards(launch);
    give_cautions(launch);
    if (launch->background)
        background_ready(launch->background);
}

static int serve(struct task *task, struct invocation *call, const char *point,
                 struct background *background, struct error *error)
{
    struct launch launch = {.background = background};
    launch.options = (struct mount_options){
        .point = point,
        .use_guest = !invocation_has(call, "no-guest"),
        .read_only = invocation_has(call, "read-only"),
        .ready = on_ready,
        .context = &launch,
    };
    int result = context_client(task, call, &launch.client, error);
    if (result < 0)
        return result;
    if (client_settings(launch.client)->mount_fault.code)
        return error_from(error, &client_settings(launch.client)->mount_fault);
    if (background) {
        client_on_notice(launch.client, background_notice, background);
        client_on_log(launch.client, invocation_has(call, "verbose") ? background_notice : NULL,
                      background);
    }
    launch.tasks = task_group_new(task_loop(task));
    if (launch.options.use_guest)
        task_group_spawn(launch.tasks, preconnect, &launch);
    const char *name = invocation_value(call, "sandbox");
    result = name ? find_sandbox(task, launch.client, name, &launch.options.sandbox, error)
                  : list_providers(task, launch.client, error);
    if (result == 0)
        result = mount_run(task, launch.client, &launch.options, error);
    task_group_close(task, launch.tasks);
    client_on_notice(launch.client, NULL, NULL);
    client_on_log(launch.client, NULL, NULL);
    return result;
}

/* Mounting the same thing twice is no failure. */
static int check_same(struct task *task, struct invocation *call, const char *point,
                      const char *address, struct error *error)
{
    const char *name = invocation_value(call, "sandbox");
    struct sandbox *sandbox = NULL;
    cJSON *status = NULL;
    int result = name ? context_sandbox(task, call, name, &sandbox, error) : 0;
    if (result == 0)
        result = control_ask(task, address, control_request("status"),
                             clock_ms() + CONTROL_TIMEOUT_MS, &status, error);
    if (result == 0 &&
        (!text_equals(json_text(status, "only"), name ? sandbox_id(sandbox) : NULL) ||
         json_is_true(status, "guest") == invocation_has(call, "no-guest") ||
         json_is_true(status, "read_only") != invocation_has(call, "read-only")))
        result = error_set(error, EBUSY, "%s is mounted in another way; 'easel unmount' it first",
                           point);
    if (result == 0)
        output_notice("%s is mounted already", point);
    cJSON_Delete(status);
    return result;
}

static int start_in_background(struct task *task, const struct invocation *call, const char *point,
                               struct error *error)
{
    struct strings arguments = {0};
    strings_add(&arguments, point);
    for (size_t i = 0; i < call->option_names.count; i++) {
        const char *name = call->option_names.items[i];
        strings_adopt(&arguments, mem_format("--%s", name));
        if (text_equals(name, "sandbox"))
            strings_add(&arguments, call->option_values.items[i]);
    }
    struct progress *progress = progress_start(task_loop(task), "Mounting %s", point);
    const int result = background_start(task, &arguments, error);
    progress_stop(progress);
    strings_free(&arguments);
    return result;
}

int mounts_ensure_default(struct task *task, struct invocation *call, struct error *error)
{
    char *point = mounts_default_point(), *address = control_address(point);
    struct invocation plain = {0};
    if (invocation_has(call, "verbose"))
        strings_add(&plain.option_names, "verbose");
    int result = control_is_running(address) ? 0 : start_in_background(task, &plain, point, error);
    /* Two screens may start at once. */
    if (result < 0 && control_is_running(address))
        result = 0;
    strings_free(&plain.option_names);
    free(address);
    free(point);
    return result;
}

static int run_mount(struct task *task, struct invocation *call, struct error *error)
{
    const char *typed = invocation_operand(call, 0);
    if (typed && !*typed)
        return invocation_misuse(call, error, "the directory's name is empty");
    char *point = typed ? mount_point_resolve(typed) : mounts_default_point();
    char *address = control_address(point);
    int result = 0;
    if (invocation_has(call, "foreground"))
        result = serve(task, call, point, NULL, error);
    else if (control_is_running(address) && mount_point_is_ours(point, NULL) &&
             !mount_point_is_dead(point))
        result = check_same(task, call, point, address, error);
    else
        result = start_in_background(task, call, point, error);
    free(address);
    free(point);
    return result;
}

static int run_in_background(struct task *task, struct invocation *call, struct error *error)
{
    const char *point = invocation_operand(call, 0);
    struct background *background = background_enter(point);
    const int result = serve(task, call, point, background, error);
    background_leave(background, result < 0 ? error : NULL);
    return result < 0 ? STATUS_FAILED : 0;
}

static int run_replayer(struct task *task, struct invocation *call, struct error *error)
{
    (void)task, (void)error;
    replayer_run(strtoull(invocation_operand(call, 0), NULL, 10), invocation_operand(call, 1));
    return 0;
}

static const struct command_option options[] = {
    {.name = "sandbox", .value = "NAME", .help = "make DIR itself this sandbox's root"},
    {.name = "no-guest", .help = "use the service's endpoints alone"},
    {.name = "read-only", .help = "refuse every change"},
    {.name = "foreground", .help = "stay until it is unmounted, and log to standard error"},
    {0},
};

const struct command command_mount = {
    .name = "mount",
    .operands = "[DIR]",
    .summary = "Show every sandbox's files under DIR/NAME",
    .details = "DIR is ~/easel unless given, and is made if missing. It returns once the mount is\n"
               "usable. A suspended sandbox wakes when its files are used.",
    .options = options,
    .most_operands = 1,
    .run = run_mount,
};

const struct command command_mount_in_background = {
    .name = BACKGROUND_COMMAND,
    .summary = "What 'easel mount' leaves running",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .hidden = true,
    .run = run_in_background,
};

const struct command command_replay_events = {
    .name = REPLAYER_COMMAND,
    .summary = "What a mount runs so that file watchers see a sandbox's changes",
    .least_operands = 2,
    .most_operands = 2,
    .hidden = true,
    .run = run_replayer,
};
