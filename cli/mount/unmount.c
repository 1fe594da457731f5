#include "cli/mount/mounts.h"
#include "cli/progress.h"
#include "fs/control/control.h"
#include "fs/mount_point.h"

enum { END_MS = 15000, LOOK_MS = 5 };

static int unmount_running(struct task *task, const char *address, bool force, struct error *error)
{
    cJSON *request = control_request("unmount");
    cJSON_AddBoolToObject(request, "force", force);
    struct progress *progress = progress_start(task_loop(task), "Unmounting");
    int result =
        control_ask(task, address, request, force ? clock_ms() + END_MS : CLOCK_NEVER, NULL, error);
    /* Its journals are free for the next mount only when it has ended. */
    const int64_t deadline = clock_ms() + END_MS;
    while (result == 0 && control_is_running(address) && clock_ms() < deadline)
        result = task_sleep(task, LOOK_MS);
    progress_stop(progress);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const char *typed = invocation_operand(call, 0);
    const bool force = invocation_has(call, "force");
    char *point = typed ? mount_point_resolve(typed) : mounts_default_point();
    char *address = control_address(point);
    struct strings running = {0};
    control_find_all(&running);
    int result = 0;
    if (mount_point_is_dead(point))
        result = mount_point_detach(task, point, true, error);
    else if (control_is_running(address))
        result = unmount_running(task, address, force, error);
    else if (!typed && running.count == 1)
        result = unmount_running(task, running.items[0], force, error);
    else
        result =
            error_set(error, ENOENT, "%s is not mounted; 'easel status' lists the mounts", point);
    strings_free(&running);
    free(address);
    free(point);
    return result;
}

const struct command command_unmount = {
    .name = "unmount",
    .operands = "[DIR]",
    .summary = "Send every closed file to its sandbox, then end a mount",
    .details = "DIR is ~/easel unless given, or else the only mount.",
    .options =
        (const struct command_option[]){
            {.name = "force",
             .help = "end it even if it is in use; the next mount sends what is left"},
            {0}},
    .most_operands = 1,
    .run = run,
};
