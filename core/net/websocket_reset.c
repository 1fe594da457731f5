/*
 * A peer that closes with bytes of ours unread sends a TCP reset. What it sent before is still in
 * the kernel, but libuv reports only the error, on which libwebsockets closes without reading. The
 * library has no hook for that, so its poll callback is wrapped: anew before every poll, since the
 * library puts its own back whenever it changes what it waits for.
 */
#include "core/net/websocket_state.h"

enum { MOST_READS = 4096 }; /* of up to 64 KiB, which is more than any kernel buffer holds */

struct reset_guard {
    uv_prepare_t before_poll;
    uv_poll_t *watcher; /* the library's, which lives as long as the socket is open */
    uv_poll_cb on_library_poll;
};

/* The library closes the socket itself once a read gives the error, and that ends the guard. */
static void on_poll(uv_poll_t *watcher, int status, int events)
{
    struct websocket *socket = lws_get_opaque_user_data(watcher->data);
    const uv_poll_cb on_library_poll = socket->reset_guard->on_library_poll;
    for (int reads = 0; status < 0 && socket->wsi && reads < MOST_READS; reads++) {
        socket->paused = false;
        lws_rx_flow_control(socket->wsi, 1);
        on_library_poll(watcher, 0, UV_READABLE);
    }
    if (socket->wsi)
        on_library_poll(watcher, status, events);
}

static void before_poll(uv_prepare_t *handle)
{
    struct reset_guard *guard = CONTAINER_OF(handle, struct reset_guard, before_poll);
    if (guard->watcher->poll_cb == on_poll)
        return;
    guard->on_library_poll = guard->watcher->poll_cb;
    guard->watcher->poll_cb = on_poll;
}

void websocket_guard_reset(struct websocket *socket)
{
    uv_poll_t *watcher = hub_watcher(socket->wsi);
    if (!watcher)
        return;
    struct reset_guard *guard = MEM_NEW(struct reset_guard);
    guard->watcher = watcher;
    uv_prepare_init(watcher->loop, &guard->before_poll);
    uv_prepare_start(&guard->before_poll, before_poll);
    uv_unref((uv_handle_t *)&guard->before_poll);
    socket->reset_guard = guard;
}

static void free_guard(uv_handle_t *handle)
{
    free(CONTAINER_OF((uv_prepare_t *)handle, struct reset_guard, before_poll));
}

void websocket_unguard_reset(struct websocket *socket)
{
    struct reset_guard *guard = socket->reset_guard;
    if (!guard)
        return;
    if (guard->watcher->poll_cb == on_poll)
        guard->watcher->poll_cb = guard->on_library_poll;
    uv_close((uv_handle_t *)&guard->before_poll, free_guard);
    socket->reset_guard = NULL;
}
