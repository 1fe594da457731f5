#include "local/egress/destination.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Each of these two cuts the host out of `text`, and returns the port's digits or NULL. */

static char *take_address(char *text, char *host)
{
    char *end = strchr(text, ']');
    if (!end || (end[1] && end[1] != ':'))
        return NULL;
    *end = '\0';
    struct in6_addr address;
    if (inet_pton(AF_INET6, text + 1, &address) != 1)
        return NULL;
    inet_ntop(AF_INET6, &address, host, HOST_NAME_LIMIT);
    return end + (end[1] ? 2 : 1);
}

static char *take_name(char *text, char *host)
{
    size_t length = strcspn(text, ":");
    char *port = text + length + (text[length] == ':');
    length -= length > 0 && text[length - 1] == '.';
    text[length] = '\0';
    if (!text_is_word(text, "-._", HOST_NAME_LIMIT) || strstr(text, "..") ||
        text_ends_with(text, "."))
        return NULL;
    for (size_t i = 0; i < length; i++)
        host[i] = (char)tolower(text[i]);
    return port;
}

bool destination_parse(const char *text, size_t length, bool is_secure,
                       struct destination *destination)
{
    *destination = (struct destination){.is_secure = is_secure};
    char *copy = mem_copy(text, length);
    const char *digits = (*copy == '[' ? take_address : take_name)(copy, destination->host);
    int64_t port = is_secure ? PORT_HTTPS : PORT_HTTP;
    const bool is_valid =
        digits && (!*digits || units_parse_count(digits, 1, UINT16_MAX, &port, NULL) == 0);
    destination->port = (uint16_t)port;
    free(copy);
    return is_valid;
}

const char *destination_parse_url(const char *url, struct destination *destination)
{
    const bool is_secure = strncasecmp(url, "https://", strlen("https://")) == 0;
    if (!is_secure && strncasecmp(url, "http://", strlen("http://")) != 0)
        return NULL;
    const char *start = strchr(url, '/') + 2;
    const size_t length = strcspn(start, "/?");
    return destination_parse(start, length, is_secure, destination) ? start + length : NULL;
}

bool destination_equals(const struct destination *a, const struct destination *b)
{
    return text_equals(a->host, b->host) && a->port == b->port && a->is_secure == b->is_secure;
}

char *destination_authority(const struct destination *destination)
{
    return text_authority(destination->host, destination->port);
}
