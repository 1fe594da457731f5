/* The record of what has become of a journal's operations; see core/files/operation.h. */
#pragma once

#include "core/files/operation.h"
#include "guest/service.h"

#define RECEIPTS_FOLDER "receipts-2"
#define RECEIPTS_FIRST_FOLDER "receipts-1"

enum receipt_kind {
    RECEIPT_NONE,
    RECEIPT_DONE,
    RECEIPT_WITHDRAWN,
    /* Intents, which are written before the effect. */
    RECEIPT_RENAMING,
    RECEIPT_APPENDING,
    RECEIPT_PATCHING,
};

struct receipt {
    enum receipt_kind kind;
    union {
        uint64_t fields[3];
        uint64_t kept; /* done */
        struct {       /* renaming, patching */
            uint64_t inode;
            uint64_t displaced_inode;
        };
        struct { /* appending */
            uint64_t offset;
            uint64_t size;
            uint64_t cksum;
        };
    };
};

struct receipts;

/* The batches that run at once for a journal share one. */
NEVER_NULL struct receipts *receipts_open(struct guest *guest, uint64_t journal);
void receipts_close(struct receipts *receipts);

/*
 * Keeps other processes out of the journal, and other batches away from this number. It is held for
 * one operation at a time, and never while waiting for the client: a client that died must not keep
 * out the one that takes over its journal. Fails only if the task is cancelled.
 */
int receipts_claim(struct task *task, struct receipts *receipts, uint64_t number);
/* The journal stays this process's until receipts_rest, which makes a run of operations cheaper. */
void receipts_release(struct receipts *receipts, uint64_t number);
/* To be called before any wait. */
void receipts_rest(struct receipts *receipts);

/* Only done and withdrawn are final without a claim. */
struct receipt receipts_find(struct receipts *receipts, uint64_t number);
/* Under a claim. 0 or a negative errno. */
int receipts_add(struct receipts *receipts, uint64_t number, struct receipt receipt);

int receipts_raise_floor(struct task *task, struct receipts *receipts, uint64_t floor);
/* 0 if none was ever sent. It may be called off the loop. */
uint64_t receipts_floor(const struct guest *guest, uint64_t journal);
