#include "client/net/multi.h"

enum { IDLE_CONNECTIONS = 64 };

struct multi {
    CURLM *handle;
    uv_timer_t timer;
    struct list watches;
};

struct watch {
    uv_poll_t poll;
    struct multi *multi;
    curl_socket_t fd;
    struct list_link link;
};

static void act(struct multi *multi, curl_socket_t fd, int events)
{
    int count = 0;
    curl_multi_socket_action(multi->handle, fd, events, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(multi->handle, &count));) {
        char *owner = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        struct multi_transfer *transfer = (void *)owner;
        transfer->done = true;
        transfer->result = message->data.result;
        condition_signal(&transfer->ended);
    }
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    const struct watch *watch = CONTAINER_OF(poll, struct watch, poll);
    /* After an error libcurl must still read: an early refusal may lie before the reset. */
    if (status < 0)
        events = UV_READABLE | UV_WRITABLE;
    act(watch->multi, watch->fd,
        (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
            (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void free_watch(uv_handle_t *poll)
{
    free(CONTAINER_OF(poll, struct watch, poll));
}

static void end_watch(struct watch *watch)
{
    list_remove(&watch->multi->watches, &watch->link);
    uv_close((uv_handle_t *)&watch->poll, free_watch);
}

static int on_socket(CURL *handle, curl_socket_t fd, int what, void *context, void *assigned)
{
    (void)handle;
    struct multi *multi = context;
    struct watch *watch = assigned;
    if (what == CURL_POLL_REMOVE) {
        if (watch)
            end_watch(watch);
        return 0;
    }
    if (!watch) {
        watch = MEM_NEW(struct watch);
        *watch = (struct watch){.multi = multi, .fd = fd};
        uv_poll_init_socket(multi->timer.loop, &watch->poll, fd);
        list_append(&multi->watches, &watch->link);
        curl_multi_assign(multi->handle, fd, watch);
    }
    uv_poll_start(&watch->poll,
                  (what & CURL_POLL_IN ? UV_READABLE : 0) |
                      (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_poll);
    return 0;
}

static void on_timer(uv_timer_t *timer)
{
    act(CONTAINER_OF(timer, struct multi, timer), CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *handle, long milliseconds, void *context)
{
    (void)handle;
    struct multi *multi = context;
    if (milliseconds < 0)
        return uv_timer_stop(&multi->timer);
    return uv_timer_start(&multi->timer, on_timer, (uint64_t)milliseconds, 0);
}

struct multi *multi_new(uv_loop_t *loop)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct multi *multi = MEM_NEW(struct multi);
    uv_timer_init(loop, &multi->timer);
    multi->handle = mem_require(curl_multi_init());
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return multi;
}

static void free_multi(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct multi, timer));
}

void multi_close(struct multi *multi)
{
    if (!multi)
        return;
    curl_multi_cleanup(multi->handle);
    LIST_EACH (watch, &multi->watches, struct watch, link)
        end_watch(watch);
    uv_close((uv_handle_t *)&multi->timer, free_multi);
    curl_global_cleanup();
}

void multi_add(struct multi *multi, struct multi_transfer *transfer)
{
    curl_easy_setopt(transfer->handle, CURLOPT_PRIVATE, transfer);
    if (curl_multi_add_handle(multi->handle, transfer->handle) != CURLM_OK)
        mem_exhausted();
}

void multi_remove(struct multi *multi, struct multi_transfer *transfer)
{
    curl_multi_remove_handle(multi->handle, transfer->handle);
}
