#include "mux/layout/browse.h"

#include "client/link/forward.h"
#include "mux/display/address.h"
#include "mux/display/desktop.h"
#include "mux/layout/layout.h"

struct tunnel {
    struct list_link link;
    struct layout *layout;
    struct sandbox *sandbox;
    uint16_t port;
    struct forward *forward;
    int64_t until;
};

struct visit {
    struct layout *layout;
    struct sandbox *sandbox;
    char *url;
    struct address address;
};

static void keep_open(struct task *task, void *argument)
{
    struct tunnel *tunnel = argument;
    while (clock_ms() < tunnel->until && task_sleep_until(task, tunnel->until) == 0)
        continue;
    list_remove(&tunnel->layout->tunnels, &tunnel->link);
    forward_stop(task, tunnel->forward);
    free(tunnel);
}

/* With `exact`, only one that has the same number on the laptop. */
static struct tunnel *find(const struct layout *layout, const struct sandbox *sandbox,
                           uint16_t port, bool exact)
{
    LIST_EACH (tunnel, &layout->tunnels, struct tunnel, link) {
        if (tunnel->sandbox == sandbox && tunnel->port == port &&
            (!exact || forward_local_port(tunnel->forward) == port))
            return tunnel;
    }
    return NULL;
}

uint16_t browse_forwarded(const struct layout *layout, const struct sandbox *sandbox, uint16_t port)
{
    const struct tunnel *tunnel = find(layout, sandbox, port, false);
    return tunnel ? forward_local_port(tunnel->forward) : 0;
}

/* Agents of one kind all use one port for their logins, so a new login ends another sandbox's. */
static void end_callbacks_at(struct task *task, struct layout *layout, uint16_t port)
{
    LIST_EACH (tunnel, &layout->tunnels, struct tunnel, link) {
        if (tunnel->port == port && tunnel->until != CLOCK_NEVER) {
            struct forward *forward = tunnel->forward;
            *tunnel = (struct tunnel){.link = tunnel->link, .layout = layout};
            forward_stop(task, forward);
            return;
        }
    }
}

/* A callback must have its own number. Any other port takes a free one if that is in use. */
static int open_tunnel(struct task *task, const struct visit *visit, uint16_t port, int64_t until,
                       struct error *error)
{
    const bool is_callback = until != CLOCK_NEVER;
    struct tunnel *tunnel = find(visit->layout, visit->sandbox, port, is_callback);
    if (tunnel) {
        tunnel->until = LARGER(tunnel->until, until);
        return 0;
    }
    if (is_callback)
        end_callbacks_at(task, visit->layout, port);
    struct forward *forward = NULL;
    int result = forward_start(task, visit->sandbox, port, port, &forward, error);
    const bool is_taken = result == -EADDRINUSE || result == -EACCES;
    if (is_taken && is_callback)
        return error_set(error, result, "the login needs port %u of this machine: %s", port,
                         uv_strerror(result));
    if (is_taken)
        result = forward_start(task, visit->sandbox, 0, port, &forward, error);
    if (result < 0)
        return result;
    tunnel = MEM_NEW(struct tunnel);
    *tunnel = (struct tunnel){.layout = visit->layout,
                              .sandbox = visit->sandbox,
                              .port = port,
                              .forward = forward,
                              .until = until};
    list_append(&visit->layout->tunnels, &tunnel->link);
    task_group_spawn(visit->layout->display->jobs, keep_open, tunnel);
    messages_show(visit->layout->display, "localhost:%u leads to port %u of %s %s",
                  forward_local_port(forward), port, sandbox_title(visit->sandbox),
                  is_callback ? "for 5 minutes" : "until you detach");
    return 0;
}

static void pay_visit(struct task *task, void *argument)
{
    struct visit *visit = argument;
    const struct address *address = &visit->address;
    struct display *display = visit->layout->display;
    struct error error;
    int result = 0;
    if (address->callback)
        result =
            open_tunnel(task, visit, address->callback, clock_ms() + BROWSE_CALLBACK_MS, &error);
    if (result == 0 && address->is_local)
        result = open_tunnel(task, visit, address->port, CLOCK_NEVER, &error);
    if (result == 0 && address->is_local) {
        char *url = address_through(visit->url, address,
                                    browse_forwarded(visit->layout, visit->sandbox, address->port));
        desktop_open(display, url);
        free(url);
    } else if (result == 0) {
        desktop_open(display, visit->url);
    } else if (!task_is_cancelled(task)) {
        messages_show(display, "nothing was opened: %s", error.text);
    }
    free(visit->url);
    free(visit);
}

int browse_open(struct layout *layout, struct sandbox *sandbox, const char *url,
                struct error *error)
{
    struct visit visit = {.layout = layout, .sandbox = sandbox};
    const int result = address_read(url, &visit.address, error);
    if (result < 0)
        return result;
    visit.url = mem_string(url);
    task_group_spawn(layout->display->jobs, pay_visit, mem_copy(&visit, sizeof(visit)));
    return 0;
}
