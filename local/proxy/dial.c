#include "local/proxy/dial.h"

#include "core/net/resolve.h"
#include "local/egress/address.h"

#include <string.h>

enum { TIMEOUT_MS = 30000, TIMEOUT_PER_ADDRESS_MS = 10000 };

enum trust { ANY_ADDRESS, NAMED_HOST, UNNAMED_HOST };

static int refuse_address(const char *host, struct error *error)
{
    return error_set(error, EPERM,
                     "%s has no address that a sandbox may reach: a private one needs the host "
                     "declared by its exact name, and this machine's own are never reached",
                     host);
}

/* The name is looked up once, so the address that is checked is the one that is dialled. */
static int connect_to(struct task *task, const struct destination *destination, enum trust trust,
                      struct peer **peer, struct error *error)
{
    struct strings addresses = {0};
    const int64_t deadline = clock_ms() + TIMEOUT_MS;
    int result = resolve_host(task, destination->host, deadline, &addresses, error);
    if (result == 0)
        result = refuse_address(destination->host, error);
    for (size_t i = 0; i < addresses.count && result < 0 && clock_ms() < deadline; i++) {
        if (trust != ANY_ADDRESS && !address_is_permitted(addresses.items[i], trust == NAMED_HOST))
            continue;
        if ((result = peer_connect(task, addresses.items[i], destination->port,
                                   clock_ms() + TIMEOUT_PER_ADDRESS_MS, peer)) < 0)
            result = error_set(error, EHOSTUNREACH, "cannot connect to %s: %s", destination->host,
                               strerror(-result));
    }
    strings_free(&addresses);
    return result;
}

static int open_line(struct task *task, const struct uplink *uplink,
                     const struct destination *destination, bool is_named, struct line *line,
                     struct error *error)
{
    dial_hang_up(line);
    line->destination = *destination;
    if (!address_permits_name(destination->host, is_named))
        return refuse_address(destination->host, error);
    struct relay relay = {0};
    int result = uplink_relay(uplink, destination, &relay, error);
    if (result == 0)
        return connect_to(task, destination, is_named ? NAMED_HOST : UNNAMED_HOST, &line->peer,
                          error);
    line->is_relayed = true;
    line->relay_authorization = relay.authorization;
    if (result > 0 &&
        (result = connect_to(task, &relay.address, ANY_ADDRESS, &line->peer, error)) < 0)
        return error_prefix(error, result, "this machine's proxy");
    return result;
}

static int pass_relay(struct task *task, struct line *line, struct error *error)
{
    char *authority = destination_authority(&line->destination);
    struct buf request = {0};
    buf_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority, authority);
    if (line->relay_authorization)
        buf_printf(&request, "Proxy-Authorization: %s\r\n", line->relay_authorization);
    buf_append_text(&request, "\r\n");
    struct reader *reply = reader_new(READER_BODILESS_RESPONSE);
    peer_write(task, line->peer, request.data, request.length);
    int result =
        peer_read_until(task, line->peer, reply, READER_AT_END, clock_ms() + TIMEOUT_MS, error);
    if (result == 0 && reader_head(reply)->status / 100 != 2)
        result =
            error_set(error, EIO, "it answered %u for %s", reader_head(reply)->status, authority);
    line->is_relayed = line->has_served = false;
    reader_free(reply);
    buf_free(&request);
    free(authority);
    return result < 0 ? error_prefix(error, -EHOSTUNREACH, "this machine's proxy") : 0;
}

int dial_tunnel(struct task *task, const struct uplink *uplink,
                const struct destination *destination, bool is_named, struct line *line,
                struct error *error)
{
    int result = open_line(task, uplink, destination, is_named, line, error);
    if (result == 0 && line->is_relayed)
        result = pass_relay(task, line, error);
    if (result < 0)
        dial_hang_up(line);
    return result;
}

static int secure(struct task *task, struct uplink *uplink, struct line *line, struct error *error)
{
    SSL *tls = NULL;
    int result = uplink_new_tls(uplink, line->destination.host, &tls, error);
    if (result == 0)
        result = peer_start_tls(task, line->peer, tls, clock_ms() + TIMEOUT_MS, error);
    return result < 0 ? error_prefix(error, result, "%s", line->destination.host) : 0;
}

int dial_server(struct task *task, struct uplink *uplink, const struct destination *destination,
                bool is_named, struct line *line, struct error *error)
{
    int result = (destination->is_secure ? dial_tunnel : open_line)(task, uplink, destination,
                                                                    is_named, line, error);
    if (result == 0 && destination->is_secure)
        result = secure(task, uplink, line, error);
    if (result < 0)
        dial_hang_up(line);
    return result;
}

void dial_hang_up(struct line *line)
{
    peer_free(line->peer);
    free(line->relay_authorization);
    line->peer = NULL;
    line->relay_authorization = NULL;
    line->is_relayed = line->has_served = false;
}
