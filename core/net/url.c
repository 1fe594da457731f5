#include "core/net/url.h"

#include "core/base/text.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

static char *part_of(CURLU *handle, CURLUPart part, uint32_t flags)
{
    char *theirs = NULL;
    curl_url_get(handle, part, &theirs, flags);
    char *ours = mem_string(theirs);
    curl_free(theirs);
    return ours;
}

static char *joined_parts(CURLU *handle, CURLUPart first, char separator, CURLUPart second,
                          uint32_t flags)
{
    char *head = part_of(handle, first, flags);
    char *tail = part_of(handle, second, flags);
    char *joined = head && tail ? mem_format("%s%c%s", head, separator, tail) : mem_string(head);
    free(head);
    free(tail);
    return joined;
}

int url_parse(const char *text, struct url *url, struct error *error)
{
    *url = (struct url){0};
    CURLU *handle = mem_require(curl_url());
    if (curl_url_set(handle, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK) {
        url->scheme = part_of(handle, CURLUPART_SCHEME, 0);
        url->target = joined_parts(handle, CURLUPART_PATH, '?', CURLUPART_QUERY, 0);
        url->credentials =
            joined_parts(handle, CURLUPART_USER, ':', CURLUPART_PASSWORD, CURLU_URLDECODE);
        char *port = part_of(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT);
        url->port = port ? (uint16_t)strtoul(port, NULL, 10) : 0;
        free(port);
        char *host = part_of(handle, CURLUPART_HOST, 0);
        url->host = host && *host == '[' ? mem_copy(host + 1, strlen(host) - 2) : mem_string(host);
        free(host);
    }
    curl_url_cleanup(handle);
    if (!url->scheme || !url->host || !url->target)
        return error_set(error, EINVAL, "this is not a URL such as https://host");
    return 0;
}

int url_parse_address(const char *text, struct url *url, struct error *error)
{
    char *whole = mem_format("http://%s", text);
    const char *colon = strrchr(text, ':');
    const bool is_address = url_parse(whole, url, NULL) == 0 && !strpbrk(text, "/@?#") && colon &&
                            text_is_word(colon + 1, "", 5);
    free(whole);
    if (!is_address)
        return error_set(error, EINVAL, "'%s' is not an address such as 0.0.0.0:8443", text);
    return 0;
}

void url_free(struct url *url)
{
    free(url->scheme);
    free(url->host);
    free(url->target);
    free(url->credentials);
    *url = (struct url){0};
}

bool url_is_loopback(const struct url *url)
{
    uint8_t four[4];
    struct in6_addr six;
    return strcasecmp(url->host, "localhost") == 0 ||
           (inet_pton(AF_INET, url->host, four) == 1 && four[0] == 127) ||
           (inet_pton(AF_INET6, url->host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

char *url_authority(const struct url *url)
{
    return text_authority(url->host, url->port);
}

int url_check_endpoint(const char *text, struct error *error)
{
    struct url url;
    int result = url_parse(text, &url, error);
    if (result == 0 && (url.credentials || strpbrk(text, "?#")))
        result = error_set(error, EINVAL, "give the URL without a user, a query or a fragment");
    else if (result == 0 && !text_equals(url.scheme, "https") &&
             !(text_equals(url.scheme, "http") && url_is_loopback(&url)))
        result = error_set(error, EINVAL, "use https: plain http is allowed only to loopback");
    url_free(&url);
    return result;
}

static bool same_origin(const char *first, const char *second)
{
    struct url a = {0};
    struct url b = {0};
    const bool same = url_parse(first, &a, NULL) == 0 && url_parse(second, &b, NULL) == 0 &&
                      text_equals(a.scheme, b.scheme) && strcasecmp(a.host, b.host) == 0 &&
                      a.port == b.port && !b.credentials;
    url_free(&a);
    url_free(&b);
    return same;
}

char *url_follow(const char *base, const char *link)
{
    CURLU *handle = mem_require(curl_url());
    char *resolved = NULL;
    if (curl_url_set(handle, CURLUPART_URL, base, 0) == CURLUE_OK &&
        curl_url_set(handle, CURLUPART_URL, link, 0) == CURLUE_OK &&
        curl_url_set(handle, CURLUPART_FRAGMENT, NULL, 0) == CURLUE_OK)
        resolved = part_of(handle, CURLUPART_URL, 0);
    curl_url_cleanup(handle);
    if (resolved && same_origin(base, resolved))
        return resolved;
    free(resolved);
    return NULL;
}
