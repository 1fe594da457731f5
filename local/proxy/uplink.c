#include "local/proxy/uplink.h"

#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/net/proxy_variables.h"

#include <microhttpd.h>
#include <openssl/ssl.h>
#include <string.h>

struct uplink {
    cJSON *settings;
    SSL_CTX *context; /* made when it is first needed, since loading authorities takes a while */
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
    SSL_CTX_free(uplink->context);
    free(uplink);
}

void uplink_set(struct uplink *uplink, const cJSON *settings)
{
    if (!settings)
        return;
    if (uplink_ca_file(uplink) || json_text(settings, "ca_file")) {
        SSL_CTX_free(uplink->context);
        uplink->context = NULL;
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

static int load_authorities(struct uplink *uplink, struct error *error)
{
    const char *file = uplink_ca_file(uplink);
    SSL_CTX *context = mem_require(SSL_CTX_new(TLS_client_method()));
    if (!(file ? SSL_CTX_load_verify_file(context, file)
               : SSL_CTX_set_default_verify_paths(context))) {
        SSL_CTX_free(context);
        return error_set(error, EIO, "no certificate can be read from the provider's ca_file");
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    uplink->context = context;
    return 0;
}

int uplink_new_tls(struct uplink *uplink, const char *host, SSL **tls, struct error *error)
{
    const int result = uplink->context ? 0 : load_authorities(uplink, error);
    if (result < 0)
        return result;
    *tls = mem_require(SSL_new(uplink->context));
    X509_VERIFY_PARAM *expected = SSL_get0_param(*tls);
    if (!X509_VERIFY_PARAM_set1_ip_asc(expected, host) &&
        !(X509_VERIFY_PARAM_set1_host(expected, host, 0) && SSL_set_tlsext_host_name(*tls, host)))
        mem_exhausted();
    SSL_set_connect_state(*tls);
    return 0;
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
