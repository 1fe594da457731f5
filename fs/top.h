/* The sandboxes that a mount shows: all of every provider, or just one. */
#pragma once

#include "fs/driver/volume.h"

struct top {
    struct client *client;
    const struct volume_host *host;
    struct volume *only; /* the mount's own directory is this sandbox's root */
    /* A volume keeps its place, which is its slot less one, also once it is gone. */
    struct volume **volumes;
    size_t count;
    size_t capacity;
    struct map *by_sandbox;
    struct task_group *tasks;
    int64_t changed_ms; /* since 1970 */
};

/* `only` may be NULL. */
NEVER_NULL struct top *top_new(struct client *client, const struct volume_host *host,
                               struct sandbox *only);
void top_free(struct task *task, struct top *top);
/* Catches up with what the client knows. */
void top_follow(struct top *top);
/* Lists the providers again in the background, if that was a while ago. */
void top_freshen(struct top *top);
/* Whether a provider that is in working order is being listed. */
bool top_is_listing(const struct top *top);
bool top_shows(const struct volume *volume);
struct volume *top_find(const struct top *top, const char *name);
