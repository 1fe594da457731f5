/*
 * What is said first on each pipe. The guest sends a hello, the client an opening, and the guest a
 * welcome. A client that begins a new session need not wait for the welcome before it goes on.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/wire/limits.h"

#include <stdbool.h>

enum { GREETING_NAME_MAX = 255, GREETING_ROOT_MAX = 4095 };

/* Asks for no session, but for a pipe whose streams are the pipes of sessions. */
enum { OPENING_SHARED = 0 };

struct opening {
    uint64_t resume;   /* the session to go on with, or 0 */
    uint64_t session;  /* what to call a new one: random and never used before; or OPENING_SHARED */
    uint64_t received; /* see wire_received */
    char sandbox[GREETING_NAME_MAX + 1];
    char root[GREETING_ROOT_MAX + 1];
};

enum welcome_kind {
    WELCOME_NEW, /* also the answer where the session to resume is gone */
    WELCOME_RESUMED,
    WELCOME_REFUSED,
    WELCOME_UNBEGUN, /* new, and the one to resume never began, nor will; only on a shared pipe */
};

struct welcome {
    enum welcome_kind kind;
    uint64_t received;
    uint64_t machine; /* differs once the sandbox has lost its files */
    char reason[WIRE_REASON_MAX + 1];
};

void greeting_put_hello(struct buf *out);
void greeting_put_opening(struct buf *out, const struct opening *opening);
void greeting_put_welcome(struct buf *out, const struct welcome *welcome);

/*
 * Each consumes its frame from `input`, or returns -EAGAIN, consuming nothing, while more bytes are
 * needed. Noise before a hello is skipped; -EPROTONOSUPPORT is a hello of another version.
 */
int greeting_take_hello(struct buf *input, struct error *error);
int greeting_take_opening(struct buf *input, struct opening *opening, struct error *error);
int greeting_take_welcome(struct buf *input, struct welcome *welcome, struct error *error);
