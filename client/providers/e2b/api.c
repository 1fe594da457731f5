#include "client/providers/e2b/api.h"

#include "client/providers/e2b/settings.h"
#include "core/base/text.h"

#include <curl/curl.h>
#include <string.h>

enum {
    PAGES_LIMIT = 2000,
    PAGE_TOKEN_LIMIT = 4096,
    SHORTEST_PLAN_SECONDS = 3600, /* the longest run that every hosted plan allows */
    DATE_ERROR_MS = 3000,         /* a date has whole seconds, and takes a while to arrive */
};

static int find_destination(struct task *task, struct provider *provider, const char *refused,
                            struct destination *destination, struct error *error)
{
    const char *key = NULL;
    const int result = e2b_key(task, provider, refused, &key, error);
    destination->endpoint = mem_string(provider_settings(provider)->endpoint);
    destination->token = mem_string(key);
    return result;
}

static struct verdict judge(const struct http_reply *reply, const cJSON *body, bool is_empty)
{
    struct verdict verdict = verdict_of_status(reply->status, body, is_empty);
    verdict.detail = json_text(body, "message");
    if (reply->status == 429)
        verdict.mend = "too many calls, or too many sandboxes are running: try again";
    if (verdict.outcome != OUTCOME_DONE && text_equals(http_header(reply, "Should-Retry"), "false"))
        verdict.outcome = OUTCOME_REFUSED;
    return verdict;
}

static int explain_denial(struct provider *provider, const char *token, int status,
                          struct error *error)
{
    (void)token;
    return error_set(error, SANDBOX_NO_ENTRY,
                     "the service refused the API key from %s (%d): check the key and its team",
                     e2b_key_source(provider), status);
}

const struct service e2b_service = {
    .find_destination = find_destination,
    .token_header = "X-API-Key",
    .judge = judge,
    .explain_denial = explain_denial,
};

int api_send(struct task *task, struct provider *provider, struct call *call, struct error *error)
{
    const int result = call_send(task, provider, call, error);
    cJSON_Delete(call->reply);
    call->reply = NULL;
    return result;
}

/* A server of one's own may allow less than any plan does, and says so only by refusing. */
static int send_shortening(struct task *task, struct provider *provider, struct call *call,
                           cJSON *body, int64_t seconds, struct error *error)
{
    static const char *const words[] = {"timeout", NULL};
    call->optional = words;
    for (seconds = SMALLER(seconds, SHORTEST_PLAN_SECONDS);; seconds /= 2) {
        json_set(body, "timeout", cJSON_CreateNumber((double)seconds));
        const int result = call_send(task, provider, call, error);
        if (result == 0 || call->kind != ERROR_UNKNOWN_PART || seconds < 2)
            return result;
    }
}

/* A 404 may also be about the template or the sandbox, and is then the same on both routes. */
int api_start_run(struct task *task, struct provider *provider, struct call *call, cJSON *body,
                  int64_t seconds, struct error *error)
{
    const char *plain = call->path;
    char *newer = mem_format("/v2%s", plain);
    call->method = "POST";
    call->json = body;
    call->path = newer;
    int result = send_shortening(task, provider, call, body, seconds, error);
    call->path = plain;
    free(newer);
    if (result == 0 || call->kind != ERROR_NO_ROUTE)
        return result;
    if (json_get(body, "templateID")) /* or its envd would take calls from anybody */
        cJSON_AddTrueToObject(body, "secure");
    struct error cause;
    const int second = send_shortening(task, provider, call, body, seconds, &cause);
    if (second == 0)
        return 0;
    return call->kind == ERROR_NO_ROUTE ? result : error_from(error, &cause);
}

int64_t api_skew(const struct http_reply *reply)
{
    const char *date = http_header(reply, "Date");
    const int64_t seconds = date ? curl_getdate(date, NULL) : -1;
    const int64_t skew = seconds > 0 ? seconds * 1000 + 500 - clock_wall_ms() : 0;
    return llabs(skew) > DATE_ERROR_MS ? skew : 0;
}

static int read_page(struct task *task, struct provider *provider, const struct api_list *list,
                     const char *token, struct http_reply *reply, struct error *error)
{
    struct buf path = {0};
    buf_printf(&path, "%s%s", list->path, token ? "&nextToken=" : "");
    text_append_url_part(&path, token ? token : "");
    struct call call = {.method = "GET",
                        .path = buf_text(&path),
                        .repeatable = true,
                        .wants_json = true,
                        .whole_reply = reply};
    int result = call_send(task, provider, &call, error);
    if (result == 0 && !cJSON_IsArray(call.reply))
        result = error_set(error, EPROTO, "the service's reply is not a list");
    const int64_t skew_ms = api_skew(reply);
    for (cJSON *item = result == 0 ? call.reply->child : NULL; item && result == 0;
         item = item->next)
        result = list->item(list->context, item, skew_ms, error);
    cJSON_Delete(call.reply);
    buf_free(&path);
    return result;
}

int api_read_list(struct task *task, struct provider *provider, const struct api_list *list,
                  struct error *error)
{
    struct strings tokens = {0};
    struct http_reply reply = {0};
    int result = read_page(task, provider, list, NULL, &reply, error);
    for (const char *next; result == 0 && (next = http_header(&reply, "X-Next-Token")) && *next;) {
        if (tokens.count == PAGES_LIMIT || strings_contain(&tokens, next) ||
            strlen(next) > PAGE_TOKEN_LIMIT) {
            result = error_set(error, EPROTO, "the service's list has no end");
        } else {
            strings_add(&tokens, next);
            result = read_page(task, provider, list, tokens.items[tokens.count - 1], &reply, error);
        }
    }
    http_reply_free(&reply);
    strings_free(&tokens);
    return result;
}
