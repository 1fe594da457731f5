#include "local/sandbox/sandbox.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "local/egress/policy.h"
#include "local/jail/scratch_jail.h"
#include "local/sandbox/environment.h"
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
    const struct folders *folders;
    char *folder;
    cJSON *record;
    struct jail *jail;
    struct proxy *proxy;
    enum state state;
    bool is_changing; /* one task at a time starts, stops or rewires the jail */
    struct condition changed;
    const char *stop_reason; /* of the last stop, and reported after a resume too */
    int64_t stopped_at;
    struct list calls;
    struct list streams;
    int64_t last_activity;
};

struct sandbox *sandbox_new(const struct folders *folders, char *folder, cJSON *record)
{
    struct sandbox *sandbox = MEM_NEW(struct sandbox);
    sandbox->references = 1;
    sandbox->folders = folders;
    sandbox->folder = folder;
    sandbox->record = record;
    sandbox->jail = jail_new();
    sandbox->proxy = proxy_new(folders->secrets);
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
    proxy_free(sandbox->proxy);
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
        json_add_time(details, "stoppedAt", sandbox->stopped_at);
    }
    return report;
}

cJSON *sandbox_decisions(const struct sandbox *sandbox)
{
    return mem_require(cJSON_Duplicate(proxy_decisions(sandbox->proxy), true));
}

cJSON *sandbox_environment(const struct sandbox *sandbox, const cJSON *further)
{
    return environment_list(sandbox->record, sandbox->jail, sandbox->proxy, further);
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

static void end_processes(struct task *task, struct sandbox *sandbox)
{
    jail_end(task, sandbox->jail);
    proxy_stop(task, sandbox->proxy);
}

static int start_proxy(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct control_message answer;
    const int result =
        jail_order(task, sandbox->jail, CONTROL_LISTEN, cJSON_CreateObject(), &answer, NULL);
    if (result < 0 || answer.fd_count != 1)
        return error_set(error, EIO, "the proxy cannot listen (%s)", strerror(-result));
    proxy_listen(task_loop(task), sandbox->proxy, answer.fds[0]);
    return 0;
}

/* A proxy stays once it has started, since running programs have been told of it. */
static int apply_egress(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const cJSON *policy = json_member(sandbox->record, "egressPolicy");
    proxy_set_policy(sandbox->proxy, policy);
    if (policy_is_open(policy))
        return jail_connect(task, sandbox->jail, error);
    jail_disconnect(task, sandbox->jail);
    return proxy_is_listening(sandbox->proxy) ? 0 : start_proxy(task, sandbox, error);
}

/* What a sandbox has to do without is no failure; the file "notice" tells of it. */
static void equip(struct task *task, struct sandbox *sandbox)
{
    struct strings lacks = {0};
    struct error error = {0};
    /* Running programs may be reading the files, and a new policy does not change them. */
    const bool is_provisioned = sandbox->state == RUNNING && proxy_is_listening(sandbox->proxy);
    if (apply_egress(task, sandbox, &error) < 0)
        strings_adopt(&lacks, mem_format("started without a network because %s", error.text));
    if (record_view(sandbox->record) != VIEW_MACHINE && !jail_has_users(sandbox->jail))
        strings_add(&lacks, "root is its only user, so packages that make users or give files away "
                            "will not install: install uidmap, and give yourself a range in "
                            "/etc/subuid and /etc/subgid");
    if (!is_provisioned)
        environment_provision(task, sandbox->record, sandbox->jail, sandbox->proxy);
    char *path = path_join(sandbox->folder, "notice");
    char *notice = strings_join(&lacks, "; ");
    unlink(path);
    if (*notice)
        file_replace(path, notice, strlen(notice), NULL);
    free(notice);
    free(path);
    strings_free(&lacks);
}

static int start(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const char *id = record_image(sandbox->record);
    char *image = id ? mem_format("%s/%s/rootfs", sandbox->folders->images, id) : NULL;
    const struct layout layout = {sandbox->folder, spec_hostname(sandbox->record),
                                  record_view(sandbox->record), image};
    end_processes(task, sandbox);
    const int result = jail_start(task, sandbox->jail, &layout, error);
    free(image);
    return result < 0 ? error_prefix(error, -ENOEXEC, "a local sandbox cannot start") : 0;
}

static int set_frozen(struct task *task, struct sandbox *sandbox, bool is_frozen,
                      struct error *error)
{
    const int result = jail_order(task, sandbox->jail, is_frozen ? CONTROL_FREEZE : CONTROL_THAW,
                                  cJSON_CreateObject(), NULL, NULL);
    return result < 0 ? error_set(error, result, "the sandbox's init does not answer") : 0;
}

static int run(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const int result = jail_is_alive(sandbox->jail) ? 0 : start(task, sandbox, error);
    if (result < 0)
        return result;
    equip(task, sandbox);
    return set_frozen(task, sandbox, false, error);
}

static int wrong_state(const struct sandbox *sandbox, int code, struct error *error)
{
    return error_set(error, code, "the sandbox's state is %s", state_names[state_of(sandbox)]);
}

static int check_running(const struct sandbox *sandbox, struct error *error)
{
    return state_of(sandbox) == RUNNING ? 0 : wrong_state(sandbox, EHOSTDOWN, error);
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
    if (!spec_keeps_memory(sandbox->record) || set_frozen(task, sandbox, true, NULL) < 0)
        end_processes(task, sandbox);
    sandbox->state = STOPPED;
    sandbox->stop_reason = reason;
    sandbox->stopped_at = clock_wall_ms();
}

int sandbox_stop(struct task *task, struct sandbox *sandbox, struct error *error)
{
    begin_change(task, sandbox);
    const int result = check_running(sandbox, error);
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
    end_processes(task, sandbox);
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
        equip(task, sandbox);
    end_change(task, sandbox);
    return result;
}

void sandbox_set_uplink(struct sandbox *sandbox, const cJSON *uplink)
{
    uplink_set(proxy_uplink(sandbox->proxy), uplink);
}

int sandbox_copy_files(struct task *task, struct sandbox *sandbox, const char *folder,
                       struct error *error)
{
    char *root = path_join(sandbox->folder, "root");
    begin_change(task, sandbox);
    int result = check_running(sandbox, error);
    if (result == 0 && (result = set_frozen(task, sandbox, true, error)) == 0) {
        result = scratch_jail_copy(task, root, folder, error);
        set_frozen(task, sandbox, false, NULL);
    }
    end_change(task, sandbox);
    free(root);
    return result;
}

int sandbox_enter(struct sandbox *sandbox, struct sandbox_use *use, struct error *error)
{
    const int result = check_running(sandbox, error);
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
