/* Fetching files whole: small ones, and without the guest all. */
#pragma once

#include "fs/volume/volume.h"

/* For content that is not here. */
int fetch_need(struct node *node, const struct demand *demand);
/* Fetches content that is here once more, without waking. Returns whether that is under way. */
bool fetch_again(struct node *node);
/* Fetches small files that nobody has asked for yet. */
void fetch_ahead(struct node *const *nodes, size_t count);

/* What a job remembers of a file, to know later whether its answer still counts. */
struct fetch_claim {
    struct node *node; /* held */
    char *path;
    uint64_t generation;
    uint64_t asked;
    bool awaited; /* by a request */
    bool serving;
};

struct fetch_claim fetch_claim(struct node *node, bool awaited);
/* Requests get their turn at content that was accepted before any pushed change can replace it. */
void fetch_claim_end(struct task *task, struct fetch_claim *claim);
/* Whether bytes that came with this entry are the file's content, which it makes them if it can. */
bool fetch_claim_accept(struct fetch_claim *claim, const struct file_entry *entry);
/* Notes why the file cannot be had. */
void fetch_claim_fail(const struct fetch_claim *claim, int failure);
