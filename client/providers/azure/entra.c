#include "client/providers/azure/entra.h"

#include "client/providers/azure/jwt.h"
#include "client/providers/azure/refusals.h"
#include "client/providers/azure/settings.h"
#include "client/providers/azure/token.h"

#include <string.h>

int entra_find_destination(struct task *task, struct provider *provider, const char *refused,
                           struct destination *destination, struct error *error)
{
    destination->endpoint = mem_string(provider_settings(provider)->endpoint);
    return token_get(task, provider, refused, &destination->token, error);
}

void entra_add_version(const struct provider *provider, struct buf *url)
{
    const char *version = azure_settings(provider)->api_version;
    if (!strstr(buf_text(url), "?api-version=") && !strstr(buf_text(url), "&api-version="))
        buf_printf(url, "%capi-version=%s", strchr(buf_text(url), '?') ? '&' : '?',
                   version ? version : AZURE_OLD_VERSION);
}

struct verdict entra_judge(const struct http_reply *reply, const cJSON *body, bool is_empty)
{
    return refusals_judge(reply->status, http_header(reply, "x-ms-error-code"), body, is_empty);
}

int entra_explain_denial(struct provider *provider, const char *token, int status,
                         struct error *error)
{
    const struct azure_settings *own = azure_settings(provider);
    return jwt_explain_refusal(token, status, own->audience, own->role, error);
}

int entra_check_login(struct task *task, struct provider *provider, char **finding,
                      struct error *error)
{
    char *token = NULL;
    const int result = token_get(task, provider, NULL, &token, error);
    cJSON *claims = token ? jwt_claims(token) : NULL;
    const char *audience = jwt_audience(claims);
    *finding = mem_format("there is one, for the audience %.100s",
                          audience ? audience : "that it does not name");
    cJSON_Delete(claims);
    free(token);
    return result;
}
