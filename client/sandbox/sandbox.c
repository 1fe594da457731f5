#include "client/sandbox/sandbox.h"

#include "client/sandbox/internal.h"
#include "core/base/path.h"

struct part {
    const struct sandbox_part *kind;
    void *value;
    struct sandbox *sandbox;
    struct list_link in_sandbox;
    struct list_link in_client;
};

struct provider *sandbox_provider(const struct sandbox *sandbox)
{
    return sandbox->provider;
}

struct client *sandbox_client(const struct sandbox *sandbox)
{
    return sandbox->provider->client;
}

const struct provider_settings *sandbox_settings(const struct sandbox *sandbox)
{
    return sandbox->provider->settings;
}

const char *sandbox_id(const struct sandbox *sandbox)
{
    return sandbox->report.id;
}

const char *sandbox_name(const struct sandbox *sandbox)
{
    return sandbox->has_own_name && sandbox->report.label ? sandbox->report.label
                                                          : sandbox->report.id;
}

const char *sandbox_title(const struct sandbox *sandbox)
{
    return sandbox->title ? sandbox->title : sandbox_name(sandbox);
}

enum sandbox_state sandbox_state(const struct sandbox *sandbox)
{
    return sandbox->report.state;
}

const char *sandbox_state_name(enum sandbox_state state)
{
    static const char *const names[] = {
        [SANDBOX_UNKNOWN] = "unknown",       [SANDBOX_RUNNING] = "running",
        [SANDBOX_SUSPENDED] = "suspended",   [SANDBOX_STARTING] = "starting",
        [SANDBOX_SUSPENDING] = "suspending", [SANDBOX_DELETING] = "deleting",
        [SANDBOX_FAILED] = "failed",         [SANDBOX_GONE] = "deleting",
    };
    return names[state];
}

bool sandbox_is_surely_suspended(const struct sandbox *sandbox)
{
    return sandbox->report.state == SANDBOX_SUSPENDED && sandbox->report.guess == SANDBOX_UNKNOWN;
}

char *sandbox_warning(const struct sandbox *sandbox)
{
    const struct provider_kind *kind = sandbox_kind(sandbox);
    return kind->warning ? kind->warning(sandbox) : NULL;
}

const struct provider_kind *sandbox_kind(const struct sandbox *sandbox)
{
    return provider_kind(sandbox->provider);
}

const struct report *sandbox_report(const struct sandbox *sandbox)
{
    return &sandbox->report;
}

const char *sandbox_woken_by(const struct sandbox *sandbox)
{
    return sandbox->woken_by;
}

char *sandbox_path(const struct sandbox *sandbox, const char *path)
{
    return path_join(sandbox_settings(sandbox)->root, path);
}

static char *directory_name(const struct sandbox *sandbox)
{
    return mem_format("sandboxes/%s/%s", provider_name(sandbox->provider), sandbox_id(sandbox));
}

char *sandbox_directory_path(const struct sandbox *sandbox, enum place place)
{
    char *name = directory_name(sandbox);
    char *path = places_path(place, name);
    free(name);
    return path;
}

int sandbox_directory(const struct sandbox *sandbox, enum place place, char **path,
                      struct error *error)
{
    provider_sandbox_by_id(sandbox->provider, sandbox_id(sandbox))->in_use = true;
    char *name = directory_name(sandbox);
    const int result = places_directory(place, name, path, error);
    free(name);
    return result;
}

bool sandbox_state_is_asleep(enum sandbox_state state)
{
    return state == SANDBOX_SUSPENDED || state == SANDBOX_SUSPENDING;
}

bool sandbox_state_is_final(enum sandbox_state state)
{
    return state == SANDBOX_GONE || state == SANDBOX_DELETING || state == SANDBOX_FAILED;
}

bool sandbox_is_trouble(int code)
{
    return code == SANDBOX_IS_ASLEEP || code == SANDBOX_IS_GONE || code == SANDBOX_NO_BUDGET ||
           code == SANDBOX_UNREACHABLE || code == SANDBOX_UNSURE || code == SANDBOX_NO_ENTRY ||
           code == SANDBOX_BAD_EGRESS || code == -EPROTO || code == -ECANCELED;
}

void sandbox_part_free(struct task *task, void *part)
{
    (void)task;
    free(part);
}

void *sandbox_part(struct sandbox *sandbox, const struct sandbox_part *kind)
{
    LIST_EACH (part, &sandbox->parts, struct part, in_sandbox) {
        if (part->kind == kind)
            return part->value;
    }
    struct part *part = MEM_NEW(struct part);
    *part = (struct part){.kind = kind, .value = kind->open(sandbox), .sandbox = sandbox};
    sandbox->in_use = true;
    list_append(&sandbox->parts, &part->in_sandbox);
    list_append(&sandbox_client(sandbox)->parts, &part->in_client);
    return part->value;
}

/* Plain data goes last, since the tasks of an earlier part may be using it. */
static struct part *next_to_close(const struct client *client)
{
    struct list_link *link = client->parts.last;
    while (link->previous &&
           CONTAINER_OF(link, struct part, in_client)->kind->close == sandbox_part_free)
        link = link->previous;
    return CONTAINER_OF(link, struct part, in_client);
}

/* A part stays findable while it closes, since its own tasks may still ask for it. */
void sandbox_close_parts(struct task *task, struct client *client)
{
    while (client->parts.last) {
        struct part *part = next_to_close(client);
        part->kind->close(task, part->value);
        list_remove(&client->parts, &part->in_client);
        list_remove(&part->sandbox->parts, &part->in_sandbox);
        free(part); /* NOLINT(clang-analyzer-unix.Malloc): it cannot see into list_remove */
    }
}
