#include "core/net/resolve.h"

#include "core/net/route.h"

/* It outlives a caller who gives up, since a running look-up cannot be stopped. */
struct lookup {
    uv_getaddrinfo_t request;
    struct condition ended;
    int status;
    bool done;
    bool abandoned;
};

static void free_lookup(struct lookup *lookup)
{
    uv_freeaddrinfo(lookup->request.addrinfo);
    free(lookup);
}

static void on_resolved(uv_getaddrinfo_t *request, int status, struct addrinfo *found)
{
    (void)found;
    struct lookup *lookup = CONTAINER_OF(request, struct lookup, request);
    lookup->status = status;
    lookup->done = true;
    if (lookup->abandoned)
        free_lookup(lookup);
    else
        condition_signal(&lookup->ended);
}

static void add_family(struct strings *addresses, const struct addrinfo *found, int family)
{
    for (char text[INET6_ADDRSTRLEN]; found; found = found->ai_next) {
        if (found->ai_family == family && uv_ip_name(found->ai_addr, text, sizeof(text)) == 0)
            strings_add(addresses, text);
    }
}

int resolve_host(struct task *task, const char *host, int64_t deadline, struct strings *addresses,
                 struct error *error)
{
    struct in6_addr numeric;
    if (uv_inet_pton(AF_INET, host, &numeric) == 0 || uv_inet_pton(AF_INET6, host, &numeric) == 0) {
        strings_add(addresses, host);
        return 0;
    }
    struct lookup *lookup = MEM_NEW(struct lookup);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    lookup->status =
        uv_getaddrinfo(task_loop(task), &lookup->request, on_resolved, host, NULL, &hints);
    const int waited = lookup->status == 0 ? condition_wait(task, &lookup->ended, deadline) : 0;
    if (waited < 0 && !lookup->done) {
        lookup->abandoned = true;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): on_resolved frees it */
        return error_set(error, waited == -ECANCELED ? waited : ROUTE_NOT_SENT,
                         "looking up %s did not finish", host);
    }
    add_family(addresses, lookup->request.addrinfo, AF_INET);
    add_family(addresses, lookup->request.addrinfo, AF_INET6);
    const int status = lookup->status;
    free_lookup(lookup);
    if (addresses->count == 0)
        return error_set(error, ROUTE_NOT_SENT, "cannot look up %s: %s", host, uv_strerror(status));
    return 0;
}

int resolve_numeric(const char *address, uint16_t port, union resolve_address *resolved)
{
    *resolved = (union resolve_address){.v6 = {0}};
    return uv_ip4_addr(address, port, &resolved->v4) == 0
               ? 0
               : uv_ip6_addr(address, port, &resolved->v6);
}
