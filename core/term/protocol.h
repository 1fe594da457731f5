/*
 * The messages between a client and the terminal daemon; docs/architecture.md has the exchange.
 *
 * A daemon outlives the client that started it, so both ends skip a message, a section or a
 * trailing field that they do not know. Add to the protocol that way and leave TERM_VERSION alone:
 * it is for a change that an older daemon must refuse. Each message starts with its type.
 */
#pragma once

#include "core/base/pack.h"
#include "core/base/strings.h"
#include "core/term/rules.h"
#include "core/vt/colors.h"
#include "core/vt/input.h"

enum {
    TERM_VERSION = 1,
    TERM_MESSAGE_MAX = 4 * 1024 * 1024,
    TERM_COMMAND_MAX = 1024 * 1024,     /* bytes of a command and its arguments */
    TERM_UNREAD_MAX = 32 * 1024 * 1024, /* input that a program has yet to read */
    TERM_LINES_BYTES = 128 * 1024,      /* history in one reply, give or take a line */
    TERM_ECHO_WAIT_MS = 10, /* what else a key causes waits this long, not to delay its echo */
    TERM_DEFAULT_COLUMNS = 80,
    TERM_DEFAULT_ROWS = 24,
};

enum term_request {
    TERM_OPEN = 1, /* first: version, struct term_open */
    TERM_LIST,     /* first: version */
    TERM_INPUT,    /* its number, struct vt_input */
    TERM_ACK,      /* one frame or roster was applied */
    TERM_RESIZE,   /* columns, rows */
    TERM_COLORS,   /* struct vt_colors */
    TERM_VISIBLE,  /* 0 or 1 */
    TERM_HISTORY,  /* numbering, first line, end line */
    TERM_KILL,
    TERM_CLEAR_HISTORY,
    TERM_TAP,        /* 0 or 1: whether to be sent TERM_OUTPUT */
    TERM_OFFER = 20, /* first, from a program in the sandbox: version, struct term_offer */
    TERM_DISMISS,    /* from one that lists: the id of an offer that the user has dealt with */
};

enum term_reply {
    TERM_OPENED = 1, /* version, epoch, the terminal's id, its age in ms (not from 0.1.0) */
    TERM_REFUSED,    /* last: enum term_refusal, text */
    TERM_FRAME,      /* sections: see sync.h */
    TERM_TAKEN,      /* the number of the last input that was taken */
    TERM_LINES,      /* numbering, oldest line kept, first line, count, each row's encoding */
    TERM_ROSTER,     /* count, each struct term_status; then struct term_offer */
    TERM_OUTPUT,     /* whether some was left out before; the program's own bytes */
    TERM_OFFERED = 20,
};

enum term_refusal {
    TERM_REFUSAL_OTHER,
    TERM_REFUSAL_MISSING,
    TERM_REFUSAL_TAKEN,
    TERM_REFUSAL_RESTARTED,
    TERM_REFUSAL_KILLED,
};

struct term_open {
    bool may_attach;
    bool may_create;
    char name[TERM_NAME_MAX + 1]; /* may be "" */
    uint64_t id;                  /* 0, or the only terminal that will do */
    uint64_t epoch;               /* 0, or the daemon that held it */
    /*
     * Random, and the same each time one client opens again. Input is numbered for each writer,
     * and a new terminal takes it as its id, so that a repeated request creates nothing twice.
     */
    uint64_t writer;
    int columns; /* 0 for a client that has no screen */
    int rows;
    bool visible;
    struct vt_colors colors;
    int history_lines;
    struct strings command;
    struct rules rules; /* the user's, for a terminal that is created */
    char *directory;    /* where it starts, if that exists; may be NULL */
};

/* A web address that a program wants the user to open. */
struct term_offer {
    uint64_t id;                      /* random; 0 while there is none */
    char terminal[TERM_NAME_MAX + 1]; /* where it came from, or "" */
    char url[VT_LINK_MAX + 1];        /* printable, and otherwise unchecked */
};

/* Each reader leaves `in->failed` set if what it reads is out of bounds. Text comes out printable.
 */

void term_pack_open(struct buf *out, const struct term_open *open);
/* Free `open` whatever the result. */
void term_unpack_open(struct unpack *in, struct term_open *open);
void term_open_free(struct term_open *open);

void term_pack_input(struct buf *out, const struct vt_input *input);
/* The text points into the message. False for a kind that this version does not know. */
bool term_unpack_input(struct unpack *in, struct vt_input *input);

void term_pack_colors(struct buf *out, const struct vt_colors *colors);
void term_unpack_colors(struct unpack *in, struct vt_colors *colors);

void term_pack_status(struct buf *out, const struct term_status *status);
void term_unpack_status(struct unpack *in, struct term_status *status);
/* Replaces the list with the one that follows, as in TERM_ROSTER. False if it is malformed. */
bool term_unpack_list(struct unpack *in, struct term_list *list);

void term_pack_offer(struct buf *out, const struct term_offer *offer);
/* At the end of a message it reads no offer. */
void term_unpack_offer(struct unpack *in, struct term_offer *offer);

void term_pack_refusal(struct buf *out, enum term_refusal refusal, const char *text);

/* Reads text into `size` bytes, cut to fit. */
void term_unpack_shown(struct unpack *in, char *text, size_t size);

/* Whether a user did this on purpose: it ends a terminal's waiting, and wakes its sandbox. */
bool term_input_is_typed(const struct vt_input *input);

/* On a byte stream each message follows its length. */
void term_stream_put(struct buf *stream, const void *message, size_t length);
/* Moves the first message to `message`. EAGAIN until it is whole; EMSGSIZE if it is too large. */
int term_stream_take(struct buf *stream, struct buf *message);
