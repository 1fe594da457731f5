#include "local/proxy/uplink.h"

#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/net/proxy_variables.h"
#include "core/net/tls.h"

#include <microhttpd.h>
#include <string.h>

struct uplink {
    cJSON *settings;
    struct tls_cache *tls; /* made when it is first needed */
};

static const char *const variables[][2] = {
    {"https_proxy", "HTTPS_PROXY"},
    {"http_proxy", "HTTP_PROXY"},
    {"no_proxy", "NO_PROXY"},
};

struct uplink *uplink_new(void)
{
    struct uplink *uplink = MEM_NEW(struct uplink);
    uplink->settings = mem_require(cJSON_CreateObject());
    const char *values[] = {proxy_variable(true), proxy_variable(false), proxy_exemptions()};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (values[i])
            cJSON_AddStringToObject(uplink->settings, variables[i][0], values[i]);
    return uplink;
}

void uplink_free(struct uplink *uplink)
{
    cJSON_Delete(uplink->settings);
    tls_cache_free(uplink->tls);
    free(uplink);
}

void uplink_set(struct uplink *uplink, const cJSON *settings)
{
    if (!settings)
        return;
    if (uplink_ca_file(uplink) || json_text(settings, "ca_file")) {
        tls_cache_free(uplink->tls);
        uplink->tls = NULL;
    }
    json_set_copy(uplink->settings, "ca_file", json_member(settings, "ca_file"));
    bool has_variables = false;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        has_variables = has_variables || json_text(settings, variables[i][0]);
    for (size_t i = 0; has_variables && i < COUNT_OF(variables); i++)
        json_set_copy(uplink->settings, variables[i][0], json_member(settings, variables[i][0]));
}

const char *uplink_ca_file(const struct uplink *uplink)
{
    return json_text(uplink->settings, "ca_file");
}

static char *basic_authorization(const char *credentials, size_t length)
{
    char *decoded = mem_copy(credentials, length);
    struct buf header = {0};
    buf_append_text(&header, "Basic ");
    base64_encode(&header, decoded, MHD_http_unescape(decoded));
    free(decoded);
    return buf_take(&header);
}

/* No error quotes `url`, which may hold a password. */
static int parse_relay(const char *url, struct relay *relay, struct error *error)
{
    const char *start = text_starts_with(url, "http://") ? url + strlen("http://") : url;
    const char *at = strrchr(start, '@');
    const char *host = at ? at + 1 : start;
    if (strstr(start, "://") ||
        !destination_parse(host, strcspn(host, "/"), false, &relay->address))
        return error_set(error, EPROTONOSUPPORT,
                         "this machine's proxy variable must have the form http://HOST:PORT");
    relay->authorization = at ? basic_authorization(start, (size_t)(at - start)) : NULL;
    return 1;
}

int uplink_relay(const struct uplink *uplink, const struct destination *destination,
                 struct relay *relay, struct error *error)
{
    const char *url = destination->is_secure ? NULL : json_text(uplink->settings, "http_proxy");
    url = url ? url : json_text(uplink->settings, "https_proxy");
    const char *exemptions = json_text(uplink->settings, "no_proxy");
    if (!url || (exemptions && proxy_exempts(exemptions, destination->host, destination->port)))
        return 0;
    return parse_relay(url, relay, error);
}

int uplink_new_tls(struct uplink *uplink, const char *host, SSL **tls, struct error *error)
{
    if (!uplink->tls)
        uplink->tls = tls_cache_new();
    return tls_new_client(uplink->tls, uplink_ca_file(uplink), host, tls, error);
}

void uplink_export(const struct uplink *uplink, struct strings *environment)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = json_text(uplink->settings, variables[i][0]);
        for (size_t spelling = 0; spelling < COUNT_OF(variables[i]); spelling++)
            strings_set_variable(environment,
                                 mem_format("%s=%s", variables[i][spelling], value ? value : ""));
    }
    if (uplink_ca_file(uplink))
        strings_set_variable(environment, mem_format("SSL_CERT_FILE=%s", uplink_ca_file(uplink)));
}
