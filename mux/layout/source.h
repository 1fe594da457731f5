/* A sandbox that the screen follows, with its terminals. It lasts as long as the screen. */
#pragma once

#include "client/terminals/roster.h"
#include "core/link/ports.h"
#include "mux/layout/refusals.h"

struct layout;

struct source {
    struct list_link link;
    struct layout *layout;
    struct sandbox *sandbox;
    struct roster *roster;
    struct refusals refusals;
    int64_t announced_at;
    struct ports ports;
    bool knows_ports;
    uint16_t new_port;      /* the last that began to listen, */
    int64_t new_port_until; /* and how long that is news */
};

/* Starts following it: only for a sandbox that the user has accessed. */
struct source *source_of(struct layout *layout, struct sandbox *sandbox);
/* A job that starts following each sandbox in which the user has ever opened a terminal. */
task_function source_follow_known;
/* NULL unless it is followed. */
struct source *source_find(const struct layout *layout, const struct sandbox *sandbox);
/* After the screen's jobs have ended. */
void source_close_all(struct task *task, struct layout *layout);
/* Whether its link has been down for long enough to tell the user. */
bool source_is_offline(const struct source *source);
/* The one whose `new_port` is the latest news; or NULL. */
const struct source *source_with_new_port(const struct layout *layout);
