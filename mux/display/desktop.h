/* Programs on the laptop that are given a sandbox's text: always as one argument, never as code. */
#pragma once

#include <stdint.h>

struct client;
struct display;

/*
 * Sends a desktop notice, unless one of this user's screens or mounts has dealt with the same
 * `key`. Without a text it only keeps the others from sending it.
 */
void desktop_notify(struct display *display, const struct client *client, uint64_t key,
                    const char *text);
/* Opens a web address in the browser. */
void desktop_open(struct display *display, const char *url);
