/* Telling the user's other processes that a sandbox's state has changed, so that none polls. */
#pragma once

#include "client/sandbox/sandbox.h"

void news_send(struct sandbox *sandbox);
/* From now on, another process's news makes this one look at the sandbox. */
void news_subscribe(struct sandbox *sandbox);
