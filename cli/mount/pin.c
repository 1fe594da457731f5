#include "cli/context.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/sandbox/pins.h"
#include "core/base/path.h"
#include "fs/content/cache.h"
#include "fs/control/control.h"
#include "fs/mount_point.h"

#include <unistd.h>

enum { POLL_MS = 100, BAR_WIDTH = 20 };

struct pinning {
    struct sandbox *sandbox;
    char *shown_at; /* its root in a mount, or NULL */
    char *path;
    struct strings pins;
};

/* A path in the mount will do too. */
static int resolve(struct pinning *pinning, const char *typed, struct error *error)
{
    char *local = typed[0] == '/' && pinning->shown_at ? mount_point_resolve(typed) : NULL;
    const char *below = local ? path_below(pinning->shown_at, local) : NULL;
    const int result = path_from_user(sandbox_settings(pinning->sandbox)->root,
                                      !below   ? typed
                                      : *below ? below
                                               : ".",
                                      &pinning->path, error);
    free(local);
    return result;
}

/* Stores the pins that lie outside the path, and then perhaps the path itself. */
static int store(struct task *task, const struct pinning *pinning, bool with_path, size_t *count,
                 struct error *error)
{
    struct strings pins = {0};
    for (size_t i = 0; i < pinning->pins.count; i++) {
        const char *below = path_below(pinning->path, pinning->pins.items[i]);
        if (!below || (with_path && *below))
            strings_add(&pins, pinning->pins.items[i]);
    }
    if (with_path)
        strings_add(&pins, pinning->path);
    *count = pins.count;
    const int result = pins_store(task, pinning->sandbox, &pins, error);
    strings_free(&pins);
    return result;
}

static int undo(struct task *task, const struct pinning *pinning, struct error *error)
{
    const struct sandbox *sandbox = pinning->sandbox;
    for (size_t i = 0; i < pinning->pins.count; i++) {
        const char *pin = pinning->pins.items[i], *below = path_below(pin, pinning->path);
        if (below && *below)
            return error_set(error, EINVAL, "/%s is pinned as a part of /%s; undo that pin",
                             pinning->path, pin);
    }
    size_t left = 0;
    const int result = store(task, pinning, false, &left, error);
    if (result == 0 && left == pinning->pins.count)
        output_notice("nothing is pinned at %s:/%s", sandbox_title(sandbox), pinning->path);
    if (result == 0 && left == 0)
        cache_unpin(provider_name(sandbox_provider(sandbox)), sandbox_id(sandbox));
    control_refresh(task, sandbox_provider(sandbox));
    return result;
}

static void show(struct progress *progress, const cJSON *reply)
{
    const int64_t done = json_integer(reply, "done", 0), total = json_integer(reply, "total", 0);
    char bar[BAR_WIDTH + 3] = "[";
    for (int64_t i = 0; i < BAR_WIDTH; i++)
        bar[i + 1] = (i + 1) * total <= done * BAR_WIDTH ? '#' : '-';
    bar[BAR_WIDTH + 1] = ']';
    progress_say(progress, total > 0 ? bar : "listing");
    progress_bytes(progress, (uint64_t)done, (uint64_t)total);
}

/* `*reply` is the mount's last. */
static int await_round(struct task *task, const struct pinning *pinning, cJSON **reply,
                       struct error *error)
{
    const struct sandbox *sandbox = pinning->sandbox;
    struct progress *progress = progress_start(task_loop(task), "Pinning");
    char *point = NULL, *address = NULL;
    int result = mounts_find(pinning->shown_at, &point, &address, error);
    while (result == 0 && (!*reply || json_is_true(*reply, "busy"))) {
        cJSON *request = control_request("pin");
        cJSON_AddStringToObject(request, "provider", provider_name(sandbox_provider(sandbox)));
        cJSON_AddStringToObject(request, "id", sandbox_id(sandbox));
        cJSON_AddNumberToObject(request, "asker", *reply ? 0 : getpid());
        cJSON_Delete(*reply);
        *reply = NULL;
        result = control_ask(task, address, request, CLOCK_NEVER, reply, error);
        show(progress, *reply);
        if (json_is_true(*reply, "busy") && task_sleep(task, POLL_MS) < 0)
            result = error_set(error, ECANCELED, "interrupted; the mount goes on fetching");
    }
    progress_stop(progress);
    free(point);
    free(address);
    return result;
}

static int pin(struct task *task, const struct pinning *pinning, struct error *error)
{
    const struct sandbox *sandbox = pinning->sandbox;
    if (!pinning->shown_at)
        return error_set(error, ENOENT, "%s is not mounted; run 'easel mount' first",
                         sandbox_title(sandbox));
    mounts_name_outdated(task);
    cJSON *reply = NULL;
    size_t count = 0;
    int result = store(task, pinning, true, &count, error);
    if (result == 0)
        result = await_round(task, pinning, &reply, error);
    if (json_is_true(reply, "refused"))
        pins_store(task, sandbox, &pinning->pins, NULL);
    control_refresh(task, sandbox_provider(sandbox));
    if (result == 0 && json_text(reply, "trouble"))
        result = error_set(error, EIO, "%s", json_text(reply, "trouble"));
    else if (result == 0)
        output_notice("pinned %s:/%s; all that is pinned there is in the cache, %.1f MiB",
                      sandbox_title(sandbox), pinning->path,
                      (double)json_integer(reply, "total", 0) / (1 << 20));
    cJSON_Delete(reply);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const char *typed = invocation_operand(call, 1);
    if (typed && !*typed)
        return invocation_misuse(call, error, "the path is empty");
    struct pinning pinning = {0};
    int result = (invocation_has(call, "undo") ? context_recall_sandbox : context_sandbox)(
        task, call, invocation_operand(call, 0), &pinning.sandbox, error);
    if (result == 0) {
        pinning.shown_at = mounts_locate(task, pinning.sandbox);
        result = resolve(&pinning, typed ? typed : ".", error);
    }
    if (result == 0)
        result = pins_load(pinning.sandbox, &pinning.pins, error);
    if (result == 0)
        result = (invocation_has(call, "undo") ? undo : pin)(task, &pinning, error);
    strings_free(&pinning.pins);
    free(pinning.shown_at);
    free(pinning.path);
    return result;
}

const struct command command_pin = {
    .name = "pin",
    .operands = "NAME [PATH]",
    .summary = "Keep a tree cached and fresh, for working offline",
    .details =
        "PATH is in the sandbox, and its root by default. The command returns when all of it\n"
        "is here. From then on the mount fetches what changes, and never evicts it.",
    .options =
        (const struct command_option[]){{.name = "undo", .help = "end the pins at and below PATH"},
                                        {0}},
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
