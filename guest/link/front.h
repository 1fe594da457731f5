/*
 * `easel-guest link [--one-sandbox FILE]`: greets the client on the standard streams, then hands
 * them to the process that holds its session, starting one if there is none. This process may be
 * killed with its pipe; that one lives on, so that the next pipe can resume.
 *
 * With --one-sandbox, FILE records the first sandbox that an opening names, and others are refused.
 */
#pragma once

/* For demux.c's own use: the pipe is one of its streams, and needs no hello. */
#define FRONT_SHARED_OPTION "--shared"

int front_main(int argc, char **argv);
