#include "client/providers/azure/jwt.h"

#include "client/providers/azure/settings.h"
#include "client/sandbox/sandbox.h"
#include "core/base/base64.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

#define SECOND_AUDIENCE "https://management.azuredevcompute.io"

cJSON *jwt_claims(const char *token)
{
    const char *payload = strchr(token, '.');
    struct buf text = {0};
    cJSON *claims = payload && base64_decode(&text, payload + 1, strcspn(payload + 1, "."))
                        ? json_parse(buf_text(&text), text.length)
                        : NULL;
    buf_free(&text);
    return claims;
}

const char *jwt_audience(const cJSON *claims)
{
    const cJSON *audience = json_get(claims, "aud");
    return cJSON_GetStringValue(cJSON_IsArray(audience) ? audience->child : audience);
}

static size_t length_without_slash(const char *text)
{
    return strlen(text) - text_ends_with(text, "/");
}

/* Entra may put an application's id in `aud` in place of its URL, and that proves nothing. */
static bool differs(const char *claimed, const char *audience, int status)
{
    if (!claimed || (status != 401 && !strstr(claimed, "://")))
        return false;
    const size_t length = length_without_slash(claimed);
    return length != length_without_slash(audience) || strncasecmp(claimed, audience, length) != 0;
}

int jwt_explain_refusal(const char *token, int status, const char *audience, const char *role,
                        struct error *error)
{
    cJSON *claims = jwt_claims(token);
    const char *claimed = jwt_audience(claims);
    const int code = SANDBOX_NO_ENTRY;
    /* The setting itself may be what is wrong. */
    if (!differs(claimed, audience, status) && differs(claimed, SECOND_AUDIENCE, 403))
        audience = claimed && strstr(claimed, "://") ? AZURE_AUDIENCE : audience;
    if (differs(claimed, audience, status))
        error_format(error, code,
                     "the service refused the token (%d), which is for the audience %.100s: get "
                     "one for %s",
                     status, claimed, audience);
    else if (json_integer(claims, "exp", INT64_MAX) < clock_wall_ms() / 1000)
        error_format(error, code, "the token has expired (%d): log in again ('az login')", status);
    else if (status == 403)
        error_format(error, code,
                     "access is forbidden (403), most likely for a missing role: have '%s' "
                     "assigned to you, which can take minutes to work",
                     role);
    else
        error_format(error, code,
                     "the service refused the token (401): log in again ('az login'), and check "
                     "token_command and that the audience %s is the service's",
                     audience);
    cJSON_Delete(claims);
    return code;
}
