/* Listing the sandboxes of all providers, for a command that shows them. */
#pragma once

#include "client/client.h"

/*
 * Once one provider has answered, the others get a few seconds. Fails if none answers; otherwise
 * each that did not gets a notice.
 */
int listing_refresh(struct task *task, struct client *client, struct error *error);
