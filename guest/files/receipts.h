/* The record of which operations of a journal have been tried; see core/files/operation.h. */
#pragma once

#include "core/files/operation.h"
#include "guest/service.h"

struct receipts;

/* For a batch whose lowest number is `first`. */
NEVER_NULL struct receipts *receipts_open(const struct guest *guest, uint64_t journal,
                                          uint64_t first);
void receipts_close(struct receipts *receipts);

/*
 * The lock is held for one operation at a time, and never while waiting for the client: a client
 * that died must not keep out the one that takes over its journal.
 */
int receipts_lock(struct task *task, struct receipts *receipts);
void receipts_unlock(struct receipts *receipts);

/* Whether the operation was tried, and then with what result. Only under the lock is "no" final. */
bool receipts_find(struct receipts *receipts, uint64_t number, struct file_result *result);
void receipts_add(struct receipts *receipts, uint64_t number, const struct file_result *result);
