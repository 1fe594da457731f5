#include "local/api/routes.h"

#include "core/base/text.h"
#include "local/api/commands.h"
#include "local/api/lifecycle.h"
#include "local/api/paths.h"
#include "local/api/resources.h"
#include "local/api/stream.h"
#include "local/common/guid.h"
#include "local/sandbox/spec.h"

#include <stdio.h>
#include <string.h>

enum need {
    NEEDS_JSON = 1,
    NEEDS_SANDBOX = 2,
    NEEDS_RUNNING = 4 | NEEDS_SANDBOX,
    TAKES_JSON = 8,
};

/* The parts of a path below the group. */
struct target {
    char id[128];
    char shape[128]; /* with "*" for the id */
};

static endpoint open_stream;

static const struct route {
    const char *method;
    const char *shape;
    endpoint *serve;
    unsigned needs;
} routes[] = {
    {"GET", "sandboxes", lifecycle_list, 0},
    {"PUT", "sandboxes", lifecycle_create, NEEDS_JSON},
    {"GET", "sandboxes/*", lifecycle_get, NEEDS_SANDBOX},
    {"DELETE", "sandboxes/*", lifecycle_delete, 0},
    {"POST", "sandboxes/*/stop", lifecycle_stop, NEEDS_SANDBOX},
    {"POST", "sandboxes/*/resume", lifecycle_resume, NEEDS_SANDBOX | TAKES_JSON},
    {"POST", "sandboxes/*/lifecycle", lifecycle_set_policy, NEEDS_SANDBOX | NEEDS_JSON},
    {"POST", "sandboxes/*/egresspolicy", lifecycle_set_egress, NEEDS_SANDBOX | NEEDS_JSON},
    {"GET", "sandboxes/*/egress-decisions", lifecycle_decisions, NEEDS_SANDBOX},
    {"POST", "sandboxes/*/snapshot", resources_take_snapshot, NEEDS_RUNNING | NEEDS_JSON},
    {"GET", "sandboxes/*/files", paths_read, NEEDS_RUNNING},
    {"PUT", "sandboxes/*/files", paths_write, NEEDS_RUNNING},
    {"DELETE", "sandboxes/*/files", paths_delete, NEEDS_RUNNING},
    {"GET", "sandboxes/*/files/list", paths_list, NEEDS_RUNNING},
    {"GET", "sandboxes/*/files/stat", paths_stat, NEEDS_RUNNING},
    {"POST", "sandboxes/*/files/mkdir", paths_mkdir, NEEDS_RUNNING | NEEDS_JSON},
    {"POST", "sandboxes/*/executeShellCommand", commands_shell, NEEDS_RUNNING | NEEDS_JSON},
    {"POST", "sandboxes/*/executeCommand", commands_program, NEEDS_RUNNING | NEEDS_JSON},
    {"GET", "sandboxes/*/exec/stream", open_stream, NEEDS_RUNNING},
    {"GET", "secrets", resources_list_secrets, 0},
    {"PUT", "secrets/*", resources_put_secret, NEEDS_JSON},
    {"DELETE", "secrets/*", resources_delete_secret, 0},
    {"GET", "diskimages", resources_list_images, 0},
    {"PUT", "diskimages", resources_import_image, NEEDS_JSON},
    {"PUT", "diskimages/*", resources_import_image, NEEDS_JSON}, /* for "v2" */
    {"GET", "diskimages/*", resources_get_image, 0},
    {"DELETE", "diskimages/*", resources_delete_image, 0},
    {"GET", "snapshots", resources_list_snapshots, 0},
    {"DELETE", "snapshots/*", resources_delete_snapshot, 0},
};

static const struct {
    int code;
    unsigned status;
    const char *title;
} refusals[] = {
    {EINVAL, 400, "InvalidRequest"},
    {ENOTSUP, 400, "NotSupported"},
    {ENOEXEC, 400, "SandboxStartFailed"},
    {ENXIO, 404, "NotFound"},
    {ENODEV, 404, "SandboxNotFound"},
    {EHOSTDOWN, 409, "GlobalSandboxNotRunning"},
    {EALREADY, 409, "InvalidSandboxState"},
    {ETIMEDOUT, 504, "Timeout"},
    {EBUSY, 409, "InUse"},
};

/* Any subscription, resource group and group will do. */
static struct target target_of(const char *path)
{
    struct target target = {0};
    int at = 0;
    if (sscanf(path, "/subscriptions/%*[^/]/resourceGroups/%*[^/]/sandboxGroups/%*[^/]/%n", &at) <
            0 ||
        at == 0)
        return target;
    int rest = 0;
    char kind[16];
    if (sscanf(path + at, "%15[^/]/%127[^/]%n", kind, target.id, &rest) == 2)
        snprintf(target.shape, sizeof target.shape, "%s/*%s", kind, path + at + rest);
    else
        snprintf(target.shape, sizeof target.shape, "%s", path + at);
    return target;
}

static void serve_stream(struct task *task, struct websocket *socket, const char *path, void *store)
{
    const struct target target = target_of(path);
    struct sandbox *sandbox = store_find(store, target.id);
    if (sandbox)
        stream_serve(task, socket, sandbox);
    sandbox_release(sandbox);
}

static int open_stream(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    const int result = spec_check_user(request_query(call->request, "user"), error);
    if (result == 0)
        request_answer_websocket(call->request, serve_stream);
    return result;
}

static int find_route(const char *method, const struct target *target, const struct route **route,
                      struct error *error)
{
    if (text_starts_with(target->shape, "sandboxes/*") && !guid_is_valid(target->id))
        return error_set(error, EINVAL, "a sandbox's id is a GUID");
    for (*route = routes; *route < routes + COUNT_OF(routes); ++*route)
        if (text_equals((*route)->method, method) && text_equals((*route)->shape, target->shape))
            return 0;
    return error_set(error, ENXIO, "easel-local has no such call");
}

static int follow(struct task *task, const struct route *route, const struct call *call,
                  struct error *error)
{
    if ((route->needs & NEEDS_SANDBOX) && !call->sandbox)
        return error_set(error, ENODEV, "there is no such sandbox");
    if ((route->needs & NEEDS_JSON) && !cJSON_IsObject(call->body))
        return error_set(error, EINVAL, "the body must be a JSON object");
    if ((route->needs & NEEDS_RUNNING) != NEEDS_RUNNING)
        return route->serve(task, call, error);
    if (text_equals(json_text(call->body, "activationMode"), "OnDemand"))
        sandbox_resume(task, call->sandbox, NULL);
    struct sandbox_use use = {0};
    int result = sandbox_enter(call->sandbox, &use, error);
    if (result == 0) {
        result = route->serve(task, call, error);
        sandbox_leave(call->sandbox, &use);
    }
    return result;
}

static void refuse(struct request *request, int result, const char *detail)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].code == -result) {
            request_refuse(request, refusals[i].status, refusals[i].title, detail);
            return;
        }
    }
    request_refuse(request, 500, "InternalError", detail);
}

void routes_serve(struct task *task, struct request *request, void *store)
{
    const struct target target = target_of(request->path);
    const struct route *route = NULL;
    struct error error = {0};
    int result = find_route(request->method, &target, &route, &error);
    if (result == 0) {
        cJSON *body =
            route->needs & (NEEDS_JSON | TAKES_JSON) ? cJSON_Parse(buf_text(&request->body)) : NULL;
        const struct call call = {request, store, target.id, store_find(store, target.id), body};
        result = follow(task, route, &call, &error);
        sandbox_release(call.sandbox);
        cJSON_Delete(body);
    }
    if (result < 0)
        refuse(request, result, error.text);
}
