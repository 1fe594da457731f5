/* Programs on the laptop that are given a sandbox's text: always as one argument, never as code. */
#pragma once

#include <stdint.h>

struct display;

/* Sends a desktop notice, unless one of this user's screens has sent one with the same `key`. */
void desktop_notify(struct display *display, uint64_t key, const char *text);
/* Opens a web address in the browser. */
void desktop_open(struct display *display, const char *url);
