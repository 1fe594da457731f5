/* A process's way to all sandboxes. It owns its providers and sandboxes until client_close. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

struct client;
struct provider;
struct sandbox;
struct settings;

/* Gets one line for the user, or for the log. It must not wait. */
typedef void client_speaker(void *context, const char *line);

/* Reads the settings, and what each provider listed last. Contacts nothing. */
int client_open(uv_loop_t *loop, struct client **client, struct error *error);
/* No call may be running. NULL is allowed. */
void client_close(struct task *task, struct client *client);
uv_loop_t *client_loop(const struct client *client);
const struct settings *client_settings(const struct client *client);

/* Where notices go, and where the lines of --verbose go. NULL: nowhere. */
void client_on_notice(struct client *client, client_speaker *speaker, void *context);
void client_on_log(struct client *client, client_speaker *speaker, void *context);
void client_notice(const struct client *client, const char *format, ...) PRINTF_LIKE(2, 3);
/* No token, variable value, command line or file body may go in. */
void client_log(const struct client *client, const char *format, ...) PRINTF_LIKE(2, 3);

/* In the order of the settings; NULL past the last. */
struct provider *client_provider(const struct client *client, size_t index);
int client_provider_named(const struct client *client, const char *name, struct provider **provider,
                          struct error *error);

/*
 * Signalled whenever a sandbox appears, leaves, or changes its name or state, and when a provider's
 * listing ends.
 */
struct condition *client_changed(struct client *client);
/* Signalled with the heartbeat of each link that is up: the time for periodic work. */
struct condition *client_heartbeat(struct client *client);
