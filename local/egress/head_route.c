#include "local/egress/head_route.h"

#include "core/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static size_t count_of(const struct head *head, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < head->names.count; i++)
        count += strcasecmp(head->names.items[i], name) == 0;
    return count;
}

static bool is_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text;
}

bool head_may_change(const char *name)
{
    static const char *const fixed[] = {"Host", "Content-Length", "Transfer-Encoding", "Connection",
                                        "Upgrade"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcasecmp(name, fixed[i]) == 0)
            return false;
    return is_token(name);
}

static int check_framing(const struct head *head, struct error *error)
{
    for (size_t i = 0; i < head->names.count; i++)
        if (!is_token(head->names.items[i]))
            return error_set(error, EPROTO, "a header's name is malformed");
    const char *coding = head_get(head, "Transfer-Encoding");
    const char *length = head_get(head, "Content-Length");
    if (strpbrk(head->target, " \t") || count_of(head, "Host") > 1)
        return error_set(error, EPROTO, "the request's target is malformed");
    if (count_of(head, "Transfer-Encoding") + count_of(head, "Content-Length") > 1 ||
        (coding != NULL) != head->is_chunked ||
        (coding && (strcasecmp(coding, "chunked") != 0 || head->minor_version == 0)) ||
        (length && (!*length || length[strspn(length, "0123456789")])))
        return error_set(error, EPROTO, "the length of the request's body is unclear");
    return 0;
}

static int find_destination(struct head *head, const struct destination *tunnel,
                            struct destination *destination, struct error *error)
{
    const char *host = head_get(head, "Host");
    const char *rest = destination_parse_url(head->target, destination);
    if (rest) {
        char *path = mem_format("%s%s", *rest == '/' ? "" : "/", rest);
        free(head->target);
        head->target = path;
    } else if (head->target[0] != '/' && !text_equals(head->target, "*")) {
        return error_set(error, EPROTO, "the request's target is no http or https address");
    } else if (tunnel) {
        *destination = *tunnel;
    } else if (!host || !destination_parse(host, strlen(host), false, destination)) {
        return error_set(error, EPROTO, "the request names no host");
    }
    return 0;
}

int head_route(struct head *head, const struct destination *tunnel, struct destination *destination,
               struct error *error)
{
    int result = check_framing(head, error);
    if (result == 0)
        result = find_destination(head, tunnel, destination, error);
    if (result < 0)
        return result;
    if (tunnel && !destination_equals(tunnel, destination))
        return error_set(error, EPERM, "the connection was opened to %s, not to this host",
                         tunnel->host);
    const char *host = head_get(head, "Host");
    struct destination named;
    if (host && (!destination_parse(host, strlen(host), false, &named) ||
                 !text_equals(named.host, destination->host)))
        return error_set(error, EPERM, "the Host header names another host than %s",
                         destination->host);
    if (!host) {
        char *authority = destination_authority(destination);
        head_add(head, "Host", authority);
        free(authority);
    }
    head_remove(head, "Proxy-Connection");
    head_remove(head, "Proxy-Authorization");
    return 0;
}

void head_write(const struct head *head, const char *prefix, struct buf *out)
{
    buf_printf(out, "%s %s%s HTTP/1.%u\r\n", head->method, prefix, head->target,
               head->minor_version);
    for (size_t i = 0; i < head->names.count; i++)
        buf_printf(out, "%s: %s\r\n", head->names.items[i], head->values.items[i]);
    buf_append_text(out, "\r\n");
}
