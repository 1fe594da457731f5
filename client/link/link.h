/*
 * A process's one link to a sandbox's guest. It installs the guest, connects on first use and
 * reconnects by itself, but wakes the sandbox only for a caller whose access does.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/link/channel.h"

struct link;

enum link_state {
    LINK_UNUSED,     /* nobody has asked for it yet */
    LINK_CONNECTING, /* the first attempt is under way */
    LINK_UP,
    LINK_RECONNECTING, /* dropped under 2 s ago: show the user nothing yet */
    LINK_ASLEEP,       /* the sandbox is known to be suspended */
    LINK_OFFLINE,      /* unreachable and still being tried; link_problem says why */
    LINK_NO_GUEST,     /* final: `guest = off`, or it cannot run there; use the endpoints */
    LINK_GONE,         /* final: the sandbox was deleted or has failed */
};

/* The sandbox owns its link. Getting it costs nothing and connects nothing. */
struct link *link_of(struct sandbox *sandbox);

/*
 * Waits until the link is up, waking the sandbox if `access` does. Fails with -ENOTSUP for
 * LINK_NO_GUEST (the reason has then been shown to the user, once), with the gate's own error for
 * a sleeping sandbox and an access that does not wake, and as soon as the link is offline.
 */
int link_await(struct task *task, struct link *link, const struct access *access,
               struct error *error);

/*
 * link_await, then opens a channel to one of the guest's services. There is no round trip: the
 * caller may send at once, and a refusal arrives as the error of channel_receive.
 */
int link_open(struct task *task, struct link *link, const struct access *access,
              const char *service, enum wire_priority priority, const struct buf *opening,
              struct channel **channel, struct error *error);

enum link_state link_state(const struct link *link);

/* Why the link is offline, without a guest or gone; else "". */
const char *link_problem(const struct link *link);

/* Tells the watcher, if the link is up, that the user is working here. It never wakes. */
void link_note_use(struct link *link);

/*
 * For a caller that has left something running there, which must end with this process: closing
 * then waits a little for the guest to hang up. Otherwise a goodbye can be lost behind unread
 * output.
 */
void link_confirm_goodbye(struct link *link);

/* Waits until the state is other than `seen`. */
int link_await_change(struct task *task, struct link *link, enum link_state seen, int64_t deadline);

/*
 * While the link is up: a number that differs once the sandbox is a new, empty machine. It is 0 for
 * a provider whose sandboxes never come back so.
 */
uint64_t link_machine(const struct link *link);
