/* What `easel listen` runs: it accepts a paired gateway, and joins each local link to it. */
#pragma once

#include "client/sandbox/provider.h"
#include "core/net/pairing.h"

struct listener;

/* Close `listener` whatever the result. */
int listener_open(struct task *task, struct provider *provider, char code[PAIRING_CODE_SIZE],
                  struct listener **listener, struct error *error);
/* To free. */
NEVER_NULL char *listener_url(const struct listener *listener);
void listener_close(struct task *task, struct listener *listener);
