#include "mux/display/address.h"

#include "core/base/text.h"
#include "core/net/url.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define AUTHORITY_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.:[]"
#define CALLBACK_KEY "redirect_uri="

/* What follows the scheme; NULL if that is not the web's. */
static const char *authority_of(const char *url)
{
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (strncasecmp(url, schemes[i], strlen(schemes[i])) == 0)
            return url + strlen(schemes[i]);
    }
    return NULL;
}

/* A server that listens everywhere prints the address that stands for that. */
static bool is_local(const struct url *url)
{
    return url_is_loopback(url) || text_ends_with(url->host, ".localhost") ||
           text_equals(url->host, "0.0.0.0") || text_equals(url->host, "::");
}

static bool read_place(const char *text, struct address *address)
{
    const char *authority = authority_of(text);
    const size_t length = authority ? strspn(authority, AUTHORITY_BYTES) : 0;
    if (length == 0 || length > ADDRESS_HOST_MAX || !strchr("/?#", authority[length]))
        return false;
    char *origin = mem_copy(text, (size_t)(authority + length - text));
    struct url url;
    const bool is_valid = url_parse(origin, &url, NULL) == 0 && url.port != 0;
    if (is_valid) {
        *address = (struct address){.port = url.port, .is_local = is_local(&url)};
        snprintf(address->host, sizeof(address->host), strchr(url.host, ':') ? "[%s]" : "%s",
                 url.host);
    }
    url_free(&url);
    free(origin);
    return is_valid;
}

static uint16_t callback_of(const char *url)
{
    const char *pair = url + strcspn(url, "?#");
    while (*pair && *pair != '#' && !text_starts_with(pair + 1, CALLBACK_KEY))
        pair += 1 + strcspn(pair + 1, "&#");
    if (!*pair || *pair == '#')
        return 0;
    const char *value = pair + 1 + strlen(CALLBACK_KEY);
    char *encoded = mem_copy(value, strcspn(value, "&#"));
    char *decoded = mem_require(curl_easy_unescape(NULL, encoded, 0, NULL));
    struct address callback;
    const bool is_ours = read_place(decoded, &callback) && callback.is_local;
    curl_free(decoded);
    free(encoded);
    return is_ours ? callback.port : 0;
}

int address_read(const char *url, struct address *address, struct error *error)
{
    if (!read_place(url, address))
        return error_set(error, EINVAL, "it is not http or https to a plain host");
    address->callback = callback_of(url);
    return 0;
}

char *address_through(const char *url, const struct address *address, uint16_t port)
{
    const char *authority = authority_of(url);
    const bool is_forwarded = text_ends_with(address->host, "localhost") ||
                              text_equals(address->host, "127.0.0.1") ||
                              text_equals(address->host, "[::1]");
    return mem_format("%.*s%s:%u%s", (int)(authority - url), url,
                      is_forwarded ? address->host : "localhost", port,
                      authority + strspn(authority, AUTHORITY_BYTES));
}
