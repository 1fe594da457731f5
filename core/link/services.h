/* The guest's smaller services and their messages, in the encoding of core/base/pack.h. */
#pragma once

/*
 * Runs a command. Opening: a random job number, a time limit in ms or 0, how many ms of an outage
 * the client sits out, the directory, the count of arguments and each, the count of NAME=VALUE
 * variables and each. The client's messages are the command's input. The guest's begin with a byte
 * of enum exec_message.
 */
#define SERVICE_EXEC "exec"

enum exec_message {
    EXEC_STARTED,
    EXEC_STDOUT, /* then the bytes */
    EXEC_STDERR,
    EXEC_EXITED, /* then a byte: the status as a shell gives it */
    EXEC_TIMED_OUT,
};

/* Opening: a started job's number and a signal. It is apart so that it never waits behind input. */
#define SERVICE_SIGNAL "signal"

/* Opening: a port on the sandbox's loopback. Then bytes, both ways. */
#define SERVICE_FORWARD "forward"

/* The guest sends a list of core/link/ports.h at once, and another after each change. */
#define SERVICE_PORTS "ports"

/*
 * Stores a file outside the root. Opening: its name and size. The client's messages are its bytes,
 * and the guest's one message is its absolute path.
 */
#define SERVICE_UPLOAD "upload"
enum { UPLOAD_SIZE_MAX = 512 * 1024 * 1024 };

/*
 * Each of the client's messages is an interval in ms, and is answered with how long the sandbox has
 * been quiet. Before it reports a whole interval, the guest also looks for changed files.
 */
#define SERVICE_WATCH "watch"

/* Opening: for how many ms from now the sandbox counts as working. 0 notes a moment's work. */
#define SERVICE_HOLD "hold"

/* A shared connection's one service. No opening; the bytes of a session's pipe, less the hello. */
#define SERVICE_PIPE "pipe"

/* Its messages are those of core/term/protocol.h. */
#define SERVICE_TERMINALS "terminals"
