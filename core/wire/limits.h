/* The link's version and the bounds that both ends enforce. */
#pragma once

enum {
    WIRE_VERSION = 1,
    WIRE_FRAME_MAX = 16 * 1024 + 16,    /* a frame's payload */
    WIRE_PIECE_MAX = 16 * 1024,         /* the part of a message that one frame carries */
    WIRE_MESSAGE_MAX = 4 * 1024 * 1024, /* a message, the opening one included */
    WIRE_CHANNELS_MAX = 4096,           /* open at once on one link */
    WIRE_SERVICE_MAX = 31,              /* a service's name */
    WIRE_REASON_MAX = 400,              /* the text that explains a failure */
    WIRE_NOISE_MAX = 256 * 1024,        /* banners and the like before the guest's hello */
    WIRE_SILENCE_MS = 6000,             /* how long a guest that owes an answer may say nothing */
    WIRE_HEARTBEAT_MS = WIRE_SILENCE_MS / 4,
};

/* Whose frames go first, and how much may be unread at the receiver. */
enum wire_priority {
    WIRE_INTERACTIVE, /* keys and screens: ahead of everything, 256 KiB of credit */
    WIRE_NORMAL,      /* requests, events and forwarded ports: 1 MiB */
    WIRE_BULK,        /* file bodies and command output: 8 MiB */
};
