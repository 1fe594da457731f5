/*
 * What makes a process the user's one host: a lock on the sandboxes, and in the runtime folder a
 * lock (host.lock) with the address beside it (host.json).
 */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct claim;

/* Makes the folders and takes nothing yet. */
int claim_new(struct claim **claim, struct error *error);
/* Leaves the address in place: a child may have inherited the claim. NULL is allowed. */
void claim_free(struct claim *claim);
const char *claim_data_folder(const struct claim *claim);
const char *claim_runtime_folder(const struct claim *claim);

/* EAGAIN while another process has either lock. */
int claim_take(struct claim *claim, struct error *error);
/* Whether another host has published an address and listens there. */
bool claim_is_served(const struct claim *claim);
int claim_publish(struct claim *claim, uint16_t port, const char *token, struct error *error);
void claim_withdraw(struct claim *claim);
/* Publishes again if a logout emptied the runtime folder. False once the sandboxes' is gone. */
bool claim_renew(struct claim *claim);
