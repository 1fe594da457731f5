#include "core/net/proxy_variables.h"

#include "core/base/env.h"
#include "core/base/strings.h"
#include "core/base/text.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static const char *first_set(const char *lower, const char *upper)
{
    return env_get(lower, env_get(upper, NULL));
}

const char *proxy_variable(bool is_secure)
{
    const char *given =
        is_secure ? first_set("https_proxy", "HTTPS_PROXY") : first_set("http_proxy", "HTTP_PROXY");
    return given ? given : first_set("all_proxy", "ALL_PROXY");
}

const char *proxy_exemptions(void)
{
    return first_set("no_proxy", "NO_PROXY");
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

bool proxy_exempts(const char *list, const char *host, uint16_t port)
{
    struct strings entries = {0};
    strings_split(&entries, list, ',');
    char *authority = text_authority(host, port);
    bool exempt = false;
    for (size_t i = 0; i < entries.count && !exempt; i++) {
        char *entry = entries.items[i];
        if (strchr(entry, '/'))
            exempt = in_network(entry, host);
        else
            exempt =
                text_equals(entry, "*") || in_domain(entry, host) || in_domain(entry, authority);
    }
    free(authority);
    strings_free(&entries);
    return exempt;
}
