#include "local/sandbox/sandbox.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "local/sandbox/record.h"
#include "local/sandbox/spec.h"

#include <string.h>
#include <unistd.h>

enum state { RUNNING, STOPPING, STOPPED, RESUMING, DELETING, FAILED };

static const char *const state_names[] = {
    [RUNNING] = "Running",   [STOPPING] = "Stopping", [STOPPED] = "Stopped",
    [RESUMING] = "Resuming", [DELETING] = "Deleting", [FAILED] = "Failed",
};

struct sandbox {
    size_t references;
    char *folder;
    cJSON *record;
    struct jail *jail;
    enum state state;
    bool is_changing; /* one task at a time starts, stops or rewires the jail */
    struct condition changed;
    const char *stop_reason; /* of the last stop, and reported after a resume too */
    int64_t stopped_at;
    struct list calls;
    struct list streams;
    int64_t last_activity;
};

struct sandbox *sandbox_new(char *folder, cJSON *record)
{
    struct sandbox *sandbox = MEM_NEW(struct sandbox);
    sandbox->references = 1;
    sandbox->folder = folder;
    sandbox->record = record;
    sandbox->jail = jail_new();
    sandbox->state = record ? STOPPED : FAILED;
    return sandbox;
}

struct sandbox *sandbox_retain(struct sandbox *sandbox)
{
    sandbox->references++;
    return sandbox;
}

void sandbox_release(struct sandbox *sandbox)
{
    if (!sandbox || --sandbox->references > 0)
        return;
    jail_free(sandbox->jail);
    cJSON_Delete(sandbox->record);
    free(sandbox->folder);
    free(sandbox);
}

const char *sandbox_id(const struct sandbox *sandbox)
{
    return path_name(sandbox->folder);
}

const char *sandbox_folder(const struct sandbox *sandbox)
{
    return sandbox->folder;
}

const cJSON *sandbox_spec(const struct sandbox *sandbox)
{
    return sandbox->record;
}

struct jail *sandbox_jail(const struct sandbox *sandbox)
{
    return sandbox->jail;
}

/* One whose init was killed is as good as stopped: a resume starts it afresh. */
static enum state state_of(const struct sandbox *sandbox)
{
    return sandbox->state == RUNNING && !jail_is_alive(sandbox->jail) ? STOPPED : sandbox->state;
}

cJSON *sandbox_describe(const struct sandbox *sandbox)
{
    static const char *const shown[] = {"labels", "createdAt", "sourcesRef", "lifecycle",
                                        "egressPolicy"};
    cJSON *report = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(report, "id", sandbox_id(sandbox));
    cJSON_AddStringToObject(report, "state", state_names[state_of(sandbox)]);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_set_copy(report, shown[i], json_member(sandbox->record, shown[i]));
    if (!json_member(report, "labels"))
        cJSON_AddObjectToObject(report, "labels");
    cJSON *policy = json_member(report, "egressPolicy");
    if (policy)
        json_set_copy(policy, "http", policy);
    if (sandbox->stop_reason) {
        cJSON *details = cJSON_AddObjectToObject(report, "stateDetails");
        cJSON_AddStringToObject(details, "stoppedReason", sandbox->stop_reason);
        record_add_time(details, "stoppedAt", sandbox->stopped_at);
    }
    return report;
}

/* A change is never left half done, so cancellation waits for its end. */
static void begin_change(struct task *task, struct sandbox *sandbox)
{
    task_shield(task);
    while (sandbox->is_changing)
        condition_wait(task, &sandbox->changed, CLOCK_NEVER);
    sandbox->is_changing = true;
}

static void end_change(struct task *task, struct sandbox *sandbox)
{
    sandbox->is_changing = false;
    condition_signal(&sandbox->changed);
    task_unshield(task);
}

/* A network that cannot be had is no failure; the file "notice" says why there is none. */
static void apply_egress(struct task *task, struct sandbox *sandbox)
{
    char *path = path_join(sandbox->folder, "notice");
    struct error error = {0};
    unlink(path);
    if (!spec_allows_network(sandbox->record)) {
        jail_disconnect(task, sandbox->jail);
    } else if (jail_connect(task, sandbox->jail, &error) < 0) {
        char *notice = mem_format("started without a network because %s\n", error.text);
        file_replace(path, notice, strlen(notice), NULL);
        free(notice);
    }
    free(path);
}

static int run(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct jail *jail = sandbox->jail;
    if (jail_is_alive(jail)) {
        apply_egress(task, sandbox);
        const int thawed = jail_order(task, jail, CONTROL_THAW, cJSON_CreateObject(), NULL, NULL);
        return thawed < 0 ? error_set(error, thawed, "the sandbox's init does not answer") : 0;
    }
    char *root = path_join(sandbox->folder, "root");
    const int result = jail_start(task, jail, root, spec_hostname(sandbox->record), error);
    free(root);
    if (result < 0)
        return error_prefix(error, -ENOEXEC, "a local sandbox cannot start");
    apply_egress(task, sandbox);
    return 0;
}

static int wrong_state(const struct sandbox *sandbox, int code, struct error *error)
{
    return error_set(error, code, "the sandbox's state is %s", state_names[state_of(sandbox)]);
}

int sandbox_resume(struct task *task, struct sandbox *sandbox, struct error *error)
{
    if (state_of(sandbox) != STOPPED || sandbox->is_changing)
        return wrong_state(sandbox, EALREADY, error);
    begin_change(task, sandbox);
    sandbox->state = RESUMING;
    const int result = run(task, sandbox, error);
    sandbox->state = result == 0 ? RUNNING : STOPPED;
    sandbox_note_activity(sandbox);
    end_change(task, sandbox);
    return result;
}

static void end_streams(struct task *task, struct sandbox *sandbox)
{
    LIST_EACH (use, &sandbox->streams, struct sandbox_use, link)
        task_cancel(use->stream);
    while (sandbox->streams.count > 0)
        condition_wait(task, &sandbox->changed, CLOCK_NEVER);
}

static void suspend(struct task *task, struct sandbox *sandbox, const char *reason)
{
    sandbox->state = STOPPING;
    /* Before the freeze, since hanging a terminal up continues its stopped processes. */
    end_streams(task, sandbox);
    if (!spec_keeps_memory(sandbox->record) ||
        jail_order(task, sandbox->jail, CONTROL_FREEZE, cJSON_CreateObject(), NULL, NULL) < 0)
        jail_end(task, sandbox->jail);
    sandbox->state = STOPPED;
    sandbox->stop_reason = reason;
    sandbox->stopped_at = clock_wall_ms();
}

int sandbox_stop(struct task *task, struct sandbox *sandbox, struct error *error)
{
    begin_change(task, sandbox);
    const int result = sandbox_check_running(sandbox, error);
    if (result == 0)
        suspend(task, sandbox, "UserStopped");
    end_change(task, sandbox);
    return result;
}

bool sandbox_retire(struct task *task, struct sandbox *sandbox)
{
    begin_change(task, sandbox);
    const bool is_first = sandbox->state != DELETING;
    sandbox->state = DELETING;
    end_streams(task, sandbox);
    jail_end(task, sandbox->jail);
    end_change(task, sandbox);
    return is_first;
}

static int64_t idle_deadline(const struct sandbox *sandbox)
{
    const int64_t interval = spec_idle_ms(sandbox->record);
    if (sandbox->state != RUNNING || sandbox->is_changing || interval == 0)
        return CLOCK_NEVER;
    return (sandbox->calls.count > 0 ? clock_ms() : sandbox->last_activity) + interval;
}

void sandbox_watch_idleness(struct task *task, void *argument)
{
    struct sandbox *sandbox = argument;
    while (sandbox->state != DELETING && !task_is_cancelled(task)) {
        const int64_t deadline = idle_deadline(sandbox);
        if (clock_ms() < deadline) {
            condition_wait(task, &sandbox->changed, deadline);
            continue;
        }
        begin_change(task, sandbox);
        suspend(task, sandbox, "Idle");
        end_change(task, sandbox);
    }
    sandbox_release(sandbox);
}

/* Takes effect only once it is stored. */
static int amend(struct sandbox *sandbox, const char *name, const cJSON *value, struct error *error)
{
    if (sandbox->state == DELETING || sandbox->state == FAILED)
        return wrong_state(sandbox, EALREADY, error);
    cJSON *amended = cJSON_Duplicate(sandbox->record, true);
    json_set_copy(amended, name, value);
    const int result = record_save(sandbox->folder, amended, error);
    cJSON_Delete(result == 0 ? sandbox->record : amended);
    if (result == 0)
        sandbox->record = amended;
    return result;
}

int sandbox_set_lifecycle(struct task *task, struct sandbox *sandbox, const cJSON *lifecycle,
                          struct error *error)
{
    begin_change(task, sandbox);
    const int result = amend(sandbox, "lifecycle", lifecycle, error);
    sandbox_note_activity(sandbox);
    end_change(task, sandbox);
    return result;
}

int sandbox_set_egress(struct task *task, struct sandbox *sandbox, const cJSON *policy,
                       struct error *error)
{
    begin_change(task, sandbox);
    const int result = amend(sandbox, "egressPolicy", policy, error);
    if (result == 0 && jail_is_alive(sandbox->jail))
        apply_egress(task, sandbox);
    end_change(task, sandbox);
    return result;
}

int sandbox_check_running(const struct sandbox *sandbox, struct error *error)
{
    return state_of(sandbox) == RUNNING ? 0 : wrong_state(sandbox, EHOSTDOWN, error);
}

int sandbox_enter(struct sandbox *sandbox, struct sandbox_use *use, struct error *error)
{
    const int result = sandbox_check_running(sandbox, error);
    if (result == 0) {
        list_append(use->stream ? &sandbox->streams : &sandbox->calls, &use->link);
        sandbox_note_activity(sandbox);
    }
    return result;
}

void sandbox_leave(struct sandbox *sandbox, struct sandbox_use *use)
{
    list_remove(use->stream ? &sandbox->streams : &sandbox->calls, &use->link);
    if (use->stream)
        condition_signal(&sandbox->changed);
    else
        sandbox_note_activity(sandbox);
}

void sandbox_note_activity(struct sandbox *sandbox)
{
    sandbox->last_activity = clock_ms();
}
