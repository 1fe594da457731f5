#include "client/providers/azure/source.h"

#include "client/net/http.h"
#include "client/providers/azure/jwt.h"
#include "client/providers/azure/settings.h"
#include "client/sandbox/internal.h"
#include "core/base/env.h"
#include "core/base/text.h"
#include "core/net/proxy.h"
#include "core/task/process.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

enum { QUOTE_LIMIT = 200 };

uint64_t source_fingerprint(const struct provider_settings *settings)
{
    const struct azure_settings *own = settings->own;
    const char *parts[] = {
        own->token_command,
        own->audience,
        settings->endpoint,
        own->subscription,
        env_get("AZURE_CLIENT_ID", ""),
        env_get("AZURE_TENANT_ID", ""),
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = parts[i] ? XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash) : hash + 1;
    return hash;
}

/* Before 2.54 the az CLI gives only this, in local time. */
static int64_t read_local_time(const char *text)
{
    struct tm parts = {.tm_isdst = -1};
    return text && strptime(text, "%Y-%m-%d %H:%M:%S", &parts) ? mktime(&parts) : 0;
}

/* A bare token, or the JSON of the az CLI or of Entra. */
static int read_token(const char *source, struct buf *output, struct minted *minted,
                      struct error *error)
{
    cJSON *reply = json_parse(buf_text(output), output->length);
    const char *token = text_trim(buf_text(output));
    if (*token == '{')
        token = json_text(reply, json_get(reply, "accessToken") ? "accessToken" : "access_token");
    if (token && text_starts_with(token, "Bearer "))
        token += strlen("Bearer ");
    const bool usable = token && text_is_token(token, SOURCE_TOKEN_LIMIT);
    if (usable) {
        cJSON *claims = jwt_claims(token);
        const int64_t lifetime = json_integer(reply, "expires_in", 0);
        const int64_t stated = lifetime > 0 ? clock_wall_ms() / 1000 + lifetime
                                            : read_local_time(json_text(reply, "expiresOn"));
        minted->expires = json_integer(reply, "expires_on", stated);
        minted->expires = minted->expires > 0 ? minted->expires : json_integer(claims, "exp", 0);
        minted->token = mem_string(token);
        cJSON_Delete(claims);
    }
    cJSON_Delete(reply);
    if (!usable)
        return error_set(error, SANDBOX_NO_ENTRY,
                         "no token: %s must print just one, on one line of at most %d characters",
                         source, SOURCE_TOKEN_LIMIT);
    return 0;
}

/* The first line of a complaint, without any word long enough to be a credential. */
static void quote_complaint(char quote[QUOTE_LIMIT], char *complaint, const char *secret)
{
    struct buf kept = {0};
    complaint = text_trim(complaint);
    char *line = strsep(&complaint, "\r\n");
    for (const char *word; (word = strsep(&line, " "));) {
        const bool is_suspect = (strlen(word) > 40 && !strchr(word, '/')) || strlen(word) > 100 ||
                                (*secret && strstr(word, secret));
        buf_printf(&kept, " %s", is_suspect ? "..." : word);
    }
    text_shorten(quote, QUOTE_LIMIT, text_trim(buf_text(&kept)));
    buf_free(&kept);
}

static int mint_by_program(struct task *task, const struct provider_settings *settings,
                           struct minted *minted, struct error *error)
{
    const struct azure_settings *own = settings->own;
    char *command[] = {"/bin/sh", "-c", own->token_command, NULL};
    char *az[] = {"az",   "account", "get-access-token", "--resource", own->audience, "-o",
                  "json", NULL};
    const bool is_az = !own->token_command;
    const char *source = is_az ? "the az CLI" : "token_command";
    const char *mend = is_az ? "run 'az login'" : "run it by hand and mend it";
    struct process_output output;
    /* The az CLI alone takes seconds to start. */
    const int64_t deadline = clock_ms() + LARGER(settings->timeout_ms, 10000);
    int result = process_run(task, is_az ? az : command, deadline, &output, error);
    char quote[QUOTE_LIMIT];
    quote_complaint(quote, buf_text(&output.errors), text_trim(buf_text(&output.out)));
    if (result == -ENOENT && is_az)
        result = error_set(error, SANDBOX_NO_ENTRY,
                           "no token: install the az CLI and run 'az login', or set token_command, "
                           "or AZURE_CLIENT_ID, AZURE_CLIENT_SECRET and AZURE_TENANT_ID");
    else if (result == -ETIMEDOUT)
        result = error_set(error, SANDBOX_NO_ENTRY, "no token: %s did not finish in time: %s",
                           source, mend);
    else if (result == 0 && output.status != 0)
        result = error_set(error, SANDBOX_NO_ENTRY, "no token: %s ended with status %d%s%s: %s",
                           source, output.status, *quote ? ", saying " : "", quote, mend);
    else if (result == 0)
        result = read_token(source, &output.out, minted, error);
    process_output_free(&output);
    return result == 0 || result == -ECANCELED ? result : SANDBOX_NO_ENTRY;
}

static int explain_denial(struct http_reply *reply, struct error *error)
{
    cJSON *denial = json_parse(buf_text(&reply->refusal), reply->refusal.length);
    char *description = mem_string(json_text(denial, "error_description"));
    char quote[QUOTE_LIMIT] = "";
    if (description)
        quote_complaint(quote, description, env_get("AZURE_CLIENT_SECRET", ""));
    free(description);
    cJSON_Delete(denial);
    if (reply->status >= 500 || reply->status == 429)
        return error_set(error, SANDBOX_UNREACHABLE, "no token: Entra answered %d: try again",
                         reply->status);
    return error_set(error, SANDBOX_NO_ENTRY,
                     "no token: Entra answered %d %s: check AZURE_CLIENT_ID, AZURE_CLIENT_SECRET, "
                     "AZURE_TENANT_ID and the audience",
                     reply->status, quote);
}

static int ask_entra(struct task *task, struct provider *provider, const char *url,
                     const struct buf *form, struct minted *minted, struct error *error)
{
    const struct provider_settings *settings = provider->settings;
    char *proxy = proxy_for(url);
    struct buf answer = {0};
    struct http_reply reply;
    const struct http_request request = {
        .route = {url, NULL, settings->ca_file, proxy, settings->timeout_ms},
        .method = "POST",
        .content_type = "application/x-www-form-urlencoded",
        .source = &(struct body_source){.bytes = form->data, .size = form->length},
        .sink = &(struct body_sink){.buf = &answer, .limit = 1 << 20},
        .deadline = clock_ms() + 2 * settings->timeout_ms,
        .repeatable = true,
    };
    int result = http_send(task, client_multi(provider->client), &request, &reply, error);
    if (result < 0 && result != -ECANCELED)
        result = error_prefix(error, SANDBOX_UNREACHABLE, "no token: cannot reach Entra");
    else if (result == 0)
        result = reply.status == 200 ? read_token("Entra", &answer, minted, error)
                                     : explain_denial(&reply, error);
    http_reply_free(&reply);
    buf_free(&answer);
    free(proxy);
    return result;
}

static int mint_for_principal(struct task *task, struct provider *provider, struct minted *minted,
                              struct error *error)
{
    const char *authority = env_get("AZURE_AUTHORITY_HOST", "login.microsoftonline.com");
    struct buf url = {0};
    buf_printf(&url, "%s%s%s", strstr(authority, "://") ? "" : "https://", authority,
               text_ends_with(authority, "/") ? "" : "/");
    text_append_url_part(&url, env_get("AZURE_TENANT_ID", ""));
    buf_append_text(&url, "/oauth2/v2.0/token");

    struct buf form = {0};
    buf_append_text(&form, "grant_type=client_credentials&client_id=");
    text_append_url_part(&form, env_get("AZURE_CLIENT_ID", ""));
    buf_append_text(&form, "&client_secret=");
    text_append_url_part(&form, env_get("AZURE_CLIENT_SECRET", ""));
    buf_append_text(&form, "&scope=");
    text_append_url_part(&form, azure_settings(provider)->audience);
    text_append_url_part(
        &form, text_ends_with(azure_settings(provider)->audience, "/") ? ".default" : "/.default");

    const int result = url_check_endpoint(buf_text(&url), error) < 0
                           ? error_prefix(error, SANDBOX_NO_ENTRY, "AZURE_AUTHORITY_HOST")
                           : ask_entra(task, provider, buf_text(&url), &form, minted, error);
    buf_free(&form);
    buf_free(&url);
    return result;
}

int source_mint(struct task *task, struct provider *provider, struct minted *minted,
                struct error *error)
{
    *minted = (struct minted){0};
    if (!azure_settings(provider)->token_command && env_get("AZURE_CLIENT_ID", NULL) &&
        env_get("AZURE_CLIENT_SECRET", NULL) && env_get("AZURE_TENANT_ID", NULL))
        return mint_for_principal(task, provider, minted, error);
    return mint_by_program(task, provider->settings, minted, error);
}
