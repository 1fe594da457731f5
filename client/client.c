#include "client/client.h"

#include "client/net/multi.h"
#include "client/sandbox/internal.h"
#include "core/base/text.h"
#include "core/net/tls.h"

#include <string.h>

int client_open(uv_loop_t *loop, struct client **client, struct error *error)
{
    struct settings *settings = NULL;
    const int result = settings_load(&settings, error);
    if (result < 0)
        return result;
    struct client *opened = MEM_NEW(struct client);
    opened->loop = loop;
    opened->settings = settings;
    opened->background = task_group_new(loop);
    opened->providers = mem_alloc(settings->provider_count, sizeof(struct provider));
    for (size_t i = 0; i < settings->provider_count; i++)
        provider_open(&opened->providers[i], opened, &settings->providers[i]);
    *client = opened;
    return 0;
}

void client_close(struct task *task, struct client *client)
{
    if (!client)
        return;
    /* Background work may use parts, and parts may start more of it while they close. */
    task_group_cancel(client->background);
    task_shield(task);
    task_group_wait(task, client->background, 0, CLOCK_NEVER);
    task_unshield(task);
    sandbox_close_parts(task, client);
    task_group_close(task, client->background);
    multi_close(client->multi);
    tls_cache_free(client->tls);
    for (size_t i = 0; i < client->settings->provider_count; i++)
        provider_close(&client->providers[i]);
    free(client->providers);
    settings_free(client->settings);
    free(client);
}

uv_loop_t *client_loop(const struct client *client)
{
    return client->loop;
}

const struct settings *client_settings(const struct client *client)
{
    return client->settings;
}

struct condition *client_heartbeat(struct client *client)
{
    return &client->heartbeat;
}

struct condition *client_changed(struct client *client)
{
    return &client->changed;
}

struct multi *client_multi(struct client *client)
{
    if (!client->multi)
        client->multi = multi_new(client->loop);
    return client->multi;
}

struct tls_cache *client_tls(struct client *client)
{
    if (!client->tls)
        client->tls = tls_cache_new();
    return client->tls;
}

void client_on_notice(struct client *client, client_speaker *speaker, void *context)
{
    client->notices = (struct speaker){speaker, context};
}

void client_on_log(struct client *client, client_speaker *speaker, void *context)
{
    client->log = (struct speaker){speaker, context};
}

static void PRINTF_LIKE(2, 0)
    say(const struct speaker *speaker, const char *format, va_list arguments)
{
    if (!speaker->speak)
        return;
    char *text = mem_vformat(format, arguments);
    struct buf line = {0};
    text_append_printable(&line, text, strlen(text));
    speaker->speak(speaker->context, buf_text(&line));
    buf_free(&line);
    free(text);
}

void client_notice(const struct client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(&client->notices, format, arguments);
    va_end(arguments);
}

void client_log(const struct client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(&client->log, format, arguments);
    va_end(arguments);
}

struct provider *client_provider(const struct client *client, size_t index)
{
    return index < client->settings->provider_count ? &client->providers[index] : NULL;
}

int client_provider_named(const struct client *client, const char *name, struct provider **provider,
                          struct error *error)
{
    struct buf names = {0};
    for (size_t i = 0; (*provider = client_provider(client, i)); i++) {
        if (text_equals(provider_name(*provider), name))
            break;
        buf_printf(&names, "%s%s", i > 0 ? ", " : "", provider_name(*provider));
    }
    const int result =
        *provider ? 0
                  : error_set(error, ENOENT, "there is no provider '%s': use %s, or add it to %s",
                              name, buf_text(&names), client->settings->path);
    buf_free(&names);
    return result;
}
