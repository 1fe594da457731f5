/* What websocket.c shares with the two ways in which a socket comes about. */
#pragma once

#include "core/net/hub.h"
#include "core/net/websocket.h"

struct websocket_queue {
    struct list messages;
    size_t size;
};

struct websocket {
    struct lws *wsi; /* NULL once it has closed */
    const char *bearer;
    int status;
    int64_t retry_after_ms;
    struct error failure;
    struct condition changed;
    struct buf arriving;
    size_t message_limit;
    struct websocket_queue incoming;
    struct websocket_queue outgoing;
    bool paused;
    int64_t patience_ms;
    int64_t heard_at;
    int64_t pinged_at; /* 0: no ping since it was last heard */
    bool owes_ping;
    struct reset_guard *reset_guard;
    struct list_link unaccepted;
};

lws_callback_function websocket_on_event;
void websocket_note_open(struct websocket *socket);
void websocket_note_closed(struct websocket *socket, int code, const char *reason);
void websocket_hang_up(struct websocket *socket, int code, const char *reason);

/* From its opening to its closing, what arrived before a TCP reset is still read. */
void websocket_guard_reset(struct websocket *socket);
void websocket_unguard_reset(struct websocket *socket);

/* The events that only one way has. */
int websocket_dial_event(struct websocket *socket, struct lws *wsi,
                         enum lws_callback_reasons reason, void *in, size_t length);
int websocket_server_event(struct lws *wsi, enum lws_callback_reasons reason);
