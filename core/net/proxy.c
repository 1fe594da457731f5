#include "core/net/proxy.h"

#include "core/base/strings.h"
#include "core/base/text.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static const char *first_set(const char *lower, const char *upper)
{
    const char *value = getenv(lower);
    if (!value || !*value)
        value = getenv(upper);
    return value && *value ? value : NULL;
}

static bool in_network(char *network, const char *host)
{
    const char *address = strsep(&network, "/");
    const uint64_t bits = strtoul(network, NULL, 10);
    struct in_addr base;
    struct in_addr ours;
    return bits <= 32 && inet_pton(AF_INET, address, &base) == 1 &&
           inet_pton(AF_INET, host, &ours) == 1 &&
           (uint64_t)ntohl(base.s_addr ^ ours.s_addr) >> (32 - bits) == 0;
}

static bool in_domain(const char *domain, const char *host)
{
    domain += strspn(domain, "*.");
    const size_t length = strlen(domain);
    const size_t host_length = strlen(host);
    return length > 0 && host_length >= length &&
           strcasecmp(host + host_length - length, domain) == 0 &&
           (host_length == length || host[host_length - length - 1] == '.');
}

static bool exempts(const char *list, const struct url *url)
{
    struct strings entries = {0};
    strings_split(&entries, list, ',');
    char *authority = url_authority(url);
    bool exempt = false;
    for (size_t i = 0; i < entries.count && !exempt; i++) {
        char *entry = entries.items[i];
        if (strchr(entry, '/'))
            exempt = in_network(entry, url->host);
        else
            exempt = text_equals(entry, "*") || in_domain(entry, url->host) ||
                     in_domain(entry, authority);
    }
    free(authority);
    strings_free(&entries);
    return exempt;
}

static bool is_on_loopback(const char *text)
{
    struct url url;
    const bool loopback = url_parse(text, &url, NULL) == 0 && url_is_loopback(&url);
    url_free(&url);
    return loopback;
}

static char *proxy_of(const struct url *url)
{
    const bool secure = text_equals(url->scheme, "https");
    const char *given =
        secure ? first_set("https_proxy", "HTTPS_PROXY") : first_set("http_proxy", "HTTP_PROXY");
    if (!given)
        given = first_set("all_proxy", "ALL_PROXY");
    const char *exempt = first_set("no_proxy", "NO_PROXY");
    if (!given || (exempt && exempts(exempt, url)))
        return NULL;
    char *proxy = mem_format("%s%s", strstr(given, "://") ? "" : "http://", given);
    if (secure || is_on_loopback(proxy))
        return proxy;
    free(proxy);
    return NULL;
}

char *proxy_for(const char *target)
{
    struct url url;
    char *proxy = url_parse(target, &url, NULL) == 0 ? proxy_of(&url) : NULL;
    url_free(&url);
    return proxy;
}
