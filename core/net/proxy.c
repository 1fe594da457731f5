#include "core/net/proxy.h"

#include "core/base/text.h"
#include "core/net/proxy_variables.h"

#include <string.h>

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
    const char *given = proxy_variable(secure);
    const char *exempt = proxy_exemptions();
    if (!given || (exempt && proxy_exempts(exempt, url->host, url->port)))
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
