#include "client/providers/e2b/settings.h"

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"
#include "core/base/env.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/process.h"

enum { TOKEN_LIMIT = 4096, CONFIG_LIMIT = 1024 * 1024, FAILURE_MS = 3000 };

/* It is kept in memory alone. */
struct held_key {
    char *key;
    bool is_fetching;
    struct condition fetched;
    struct error failure; /* of the last attempt, repeated until `failure_until` */
    int64_t failure_until;
};

const struct key e2b_keys[] = {
    OWN_KEY("api_key_command", form_text, struct e2b_settings, api_key_command),
    KEY("endpoint", form_endpoint, endpoint),
    OWN_KEY("sandbox_endpoint", form_endpoint, struct e2b_settings, sandbox_endpoint),
    KEY("ca_file", form_file, ca_file),
    KEYS_OF_SANDBOXES,
    {0},
};

const char *e2b_domain(void)
{
    const char *domain = env_get("E2B_DOMAIN", NULL);
    return domain ? domain : "e2b.app";
}

static int default_from(struct provider_settings *settings, const char *key, const char *name,
                        const char *value, struct error *error)
{
    const int result = value ? keys_set(settings, key, value, error) : 0;
    return result < 0 ? error_prefix(error, result, "%s", name) : 0;
}

int e2b_finish_settings(struct provider_settings *settings, struct error *error)
{
    const struct e2b_settings *own = settings->own;
    char *usual = mem_format("https://api.%s", e2b_domain());
    int result = 0;
    if (!settings->endpoint)
        result =
            default_from(settings, "endpoint", "E2B_API_URL", env_get("E2B_API_URL", NULL), error);
    if (result == 0 && !settings->endpoint)
        result = default_from(settings, "endpoint", "E2B_DOMAIN", usual, error);
    if (result == 0 && !own->sandbox_endpoint)
        result = default_from(settings, "sandbox_endpoint", "E2B_SANDBOX_URL",
                              env_get("E2B_SANDBOX_URL", NULL), error);
    free(usual);
    return result;
}

bool e2b_is_token(const char *text)
{
    return text_is_token(text, TOKEN_LIMIT);
}

static char *command_of(const struct provider *provider)
{
    return ((const struct e2b_settings *)provider_settings(provider)->own)->api_key_command;
}

const char *e2b_key_source(const struct provider *provider)
{
    if (command_of(provider))
        return "api_key_command";
    return env_get("E2B_API_KEY", NULL) ? "E2B_API_KEY" : "~/.e2b/config.json";
}

/* What it prints is never quoted: a key may be in either stream. */
static int ask_command(struct task *task, const struct provider *provider, struct buf *key,
                       struct error *error)
{
    char *argv[] = {"/bin/sh", "-c", command_of(provider), NULL};
    struct process_output output;
    const int64_t deadline = clock_ms() + provider_settings(provider)->timeout_ms;
    int result = process_run(task, argv, deadline, &output, error);
    if (result == 0 && output.status == 0)
        buf_append(key, output.out.data, output.out.length);
    else if (result != -ECANCELED)
        result = error_set(error, SANDBOX_NO_ENTRY,
                           "no API key: api_key_command %s: run it by hand and mend it",
                           result == 0 ? "failed" : "did not finish");
    process_output_free(&output);
    return result;
}

static int read_cli_file(struct buf *key, struct error *error)
{
    char *path = path_join(places_home(), ".e2b/config.json");
    struct buf text = {0};
    file_read(path, CONFIG_LIMIT, &text, NULL);
    cJSON *config = json_parse(buf_text(&text), text.length);
    const char *found =
        json_text(config, json_get(config, "projectApiKey") ? "projectApiKey" : "teamApiKey");
    if (found)
        buf_append_text(key, found);
    cJSON_Delete(config);
    buf_free(&text);
    free(path);
    if (key->length == 0)
        return error_set(error, SANDBOX_NO_ENTRY,
                         "no API key: set api_key_command or E2B_API_KEY, or run 'e2b auth login'");
    return 0;
}

static int fetch(struct task *task, const struct provider *provider, struct held_key *held,
                 struct error *error)
{
    struct buf text = {0};
    const char *given = env_get("E2B_API_KEY", NULL);
    int result = 0;
    if (command_of(provider))
        result = ask_command(task, provider, &text, error);
    else if (given)
        buf_append_text(&text, given);
    else
        result = read_cli_file(&text, error);
    const char *key = text_trim(buf_text(&text));
    if (result == 0 && !e2b_is_token(key))
        result =
            error_set(error, SANDBOX_NO_ENTRY, "no API key: %s must give just one, on one line",
                      e2b_key_source(provider));
    if (result == 0) {
        free(held->key);
        held->key = mem_string(key);
    }
    buf_free(&text);
    return result;
}

static void release_key(void *part)
{
    free(((struct held_key *)part)->key);
}

int e2b_key(struct task *task, struct provider *provider, const char *refused, const char **key,
            struct error *error)
{
    static const struct provider_part kind = {sizeof(struct held_key), release_key};
    struct held_key *held = provider_part(provider, &kind);
    while (held->is_fetching) {
        if (condition_wait(task, &held->fetched, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
    if (!held->key || text_equals(held->key, refused)) {
        if (clock_ms() < held->failure_until)
            return error_from(error, &held->failure);
        held->is_fetching = true;
        const int result = fetch(task, provider, held, &held->failure);
        held->is_fetching = false;
        held->failure_until = result == SANDBOX_NO_ENTRY ? clock_ms() + FAILURE_MS : 0;
        condition_signal(&held->fetched);
        if (result < 0)
            return error_from(error, &held->failure);
    }
    *key = held->key;
    return 0;
}
