/* How the host talks to the init inside a sandbox.
 *
 * A message is a number and a few descriptors on a SOCK_SEQPACKET socket. Each order brings a
 * socket of its own for the answers, so none waits behind another, and its arguments as a JSON
 * document in a memory file, so none is too long. An answer's number is -errno on failure.
 * Init speaks first, with a pidfd of itself.
 * Init is a copy of the host's own program, so the two never differ in version. */
#pragma once

#include <cjson/cJSON.h>
#include <stddef.h>
#include <stdint.h>

enum { CONTROL_MAX_FDS = 3 };

/* Where bubblewrap puts what init makes an image's root from. */
#define CONTROL_OWN_FOLDER "/own"
#define CONTROL_IMAGE_FOLDER "/image"
/* Where a sandbox's programs find the egress proxy. */
#define CONTROL_PROXY_ADDRESS "127.0.0.2"
enum { CONTROL_PROXY_PORT = 61080 };

/* What a sandbox's root is. Init gets the name as its argument. */
enum view {
    VIEW_MACHINE, /* its own folder, with the machine's programs */
    VIEW_OVERLAY, /* its own folder, laid over an image */
    VIEW_COPY,    /* its own folder, which began as a copy of an image */
};

const char *control_view_name(enum view view);
/* VIEW_MACHINE for any other name, and for NULL. */
enum view control_view_named(const char *name);

enum control_order {
    /* {argv, environment, cwd, rows?, columns?}: the pid with a pty, or with stdout and stderr.
     * A second answer is the exit status. */
    CONTROL_SPAWN,
    CONTROL_SIGNAL, /* {pid, signal}, to the group of a spawned process that still runs */
    CONTROL_FREEZE,
    CONTROL_THAW,
    CONTROL_LISTEN, /* the listening socket for the proxy */
    CONTROL_READ,   /* {path}: the open file */
    CONTROL_WRITE,  /* {path, parents, mode?}: the open, empty file */
    CONTROL_STAT,   /* {path}: a document */
    CONTROL_LIST,   /* {path}: a document */
    CONTROL_MKDIR,  /* {path, parents, mode?} */
    CONTROL_DELETE, /* {path, recursive} */
};

struct control_message {
    int32_t number;
    size_t fd_count;
    int fds[CONTROL_MAX_FDS];
};

int control_send(int socket, const struct control_message *message);
/* Gives -EPIPE once the other end has closed. The caller owns the descriptors. */
int control_receive(int socket, struct control_message *message);
void control_close_fds(struct control_message *message);

/* Returns a memory file that holds the document, or -errno. */
int control_pack(const cJSON *document);
/* Returns the document in a memory file, or NULL. */
cJSON *control_unpack(int fd);
