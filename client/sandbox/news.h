/* Telling the user's other processes that a sandbox's state has changed, so that none polls. */
#pragma once

#include "client/sandbox/sandbox.h"

void news_send(struct sandbox *sandbox);
/* From now on, another process's news makes this one look at the sandbox. */
void news_subscribe(struct sandbox *sandbox);
/*
 * For a command on a connection whose holder hears the news. A subscription then begins a second
 * late, since ending a watch takes the kernel longer than a short command takes.
 */
void news_postpone(struct sandbox *sandbox);
