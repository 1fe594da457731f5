/*
 * What the parts of a terminal share. All kinds speak core/term's protocol: persistent.c carries
 * it to the guest's daemon, and own_host.c to a console in this process.
 */
#pragma once

#include "client/terminals/scrollback.h"
#include "core/term/protocol.h"

/* Input that the host has not confirmed. */
struct pending_input {
    struct list_link link;
    uint64_t number;
    int64_t sent; /* 0 while it has never left */
    bool typed;
    size_t body; /* where the input starts in the message */
    struct buf message;
};

/* Whether input may go before the host has said which terminal has the name. */
enum naming {
    NAMING_CAUTIOUS,
    NAMING_EAGER,
    NAMING_DOUBTED, /* it went, and no answer came: no more goes until one does */
};

struct terminal {
    struct sandbox *sandbox;
    struct task_group *tasks;
    void (*changed)(void *context);
    void *context;

    struct term_open open; /* kept current, for opening again */
    struct vt_screen screen;
    struct term_status status;
    enum terminal_state state;
    struct error problem;
    bool temporary;
    bool misnamed;
    bool killed;
    bool deaf;    /* no process is there to get input */
    bool painted; /* the screen has come from the host */
    bool focused;
    bool told_focused;

    /* The way to the host; NULL while there is none. */
    void (*post)(void *route, const struct buf *message);
    void *route;
    int unacknowledged;
    bool reachable; /* what is posted now will leave now */

    enum naming naming;
    int64_t first_asked; /* by the wall clock, which runs on while the laptop sleeps */

    struct list inputs;           /* of struct pending_input */
    struct pending_input *unsent; /* the first that has not been posted on this route */
    size_t input_bytes;
    uint64_t last_number;

    bool wants_wake;
    bool wants_kill;
    bool wants_clearing;
    struct condition wanted;

    struct scrollback *scrollback;

    struct predictor *predictor;
    struct sync_echo echo;
    bool has_echo; /* its host has said so, and so is not the first release's */
    int64_t round_trip_ms;
    terminal_tapper *tapper;
    void *tapper_context;

    char *(*locate)(struct task *task, void *context);
    char *shell;
};

/* terminal.c */

/* Tells the owner. Only the terminal's tasks may call this and the next two. */
void terminal_announce(struct terminal *terminal);
/* `problem` may be NULL. */
void terminal_become(struct terminal *terminal, enum terminal_state state, const char *problem);
/* Takes a message from the host. False if the conversation is over. */
bool terminal_receive(struct terminal *terminal, const struct buf *message);
/* Answers the frames received so far. */
void terminal_acknowledge(struct terminal *terminal);
/* Frees the message, which is dropped if there is no route. */
void terminal_post(struct terminal *terminal, struct buf *message);
/* `post` is NULL when the route has ended. A new one gets all that the last left unanswered. */
void terminal_set_route(struct terminal *terminal, void (*post)(void *, const struct buf *),
                        void *route);

/* inputs.c */

void inputs_add(struct terminal *terminal, const struct vt_input *input);
/* Posts what may go now. */
void inputs_flush(struct terminal *terminal);
void inputs_rewind(struct terminal *terminal);
void inputs_confirm(struct terminal *terminal, uint64_t number);
bool inputs_have_typing(const struct terminal *terminal);

/* scrollback.c */

bool scrollback_receive(struct scrollback *scrollback, struct unpack *in);
void scrollback_ask_again(struct scrollback *scrollback);

/* Runs until the terminal is gone or closed. Fails with ENOTSUP if the sandbox has no guest. */
int persistent_run(struct task *task, struct terminal *terminal);
void temporary_run(struct task *task, struct terminal *terminal);
void laptop_run(struct task *task, struct terminal *terminal);
