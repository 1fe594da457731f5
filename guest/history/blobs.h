/*
 * Stored contents: a compressed file for each, named by its hash. One stays while something holds
 * it. Functions that can fail return 0 or a negative errno.
 */
#pragma once

#include "core/history/capture.h"

struct blobs;

enum blob_use { BLOB_IN_BASELINE, BLOB_IN_STEP };

/* Takes over the descriptor of their folder. */
NEVER_NULL struct blobs *blobs_open(int folder);
void blobs_close(struct blobs *blobs);

/* A capture without content is allowed in these. */
void blobs_hold(struct blobs *blobs, const struct capture *capture, enum blob_use use);
void blobs_release(struct blobs *blobs, const struct capture *capture, enum blob_use use);
bool blobs_have(const struct blobs *blobs, const struct capture *capture);

/* Stores the capture's content unless that is there. Hold it before the next sweep. */
int blobs_put(struct blobs *blobs, const struct capture *capture, const struct buf *content);
/* Replaces `content`. One that is damaged counts as missing from then on. */
int blobs_read(struct blobs *blobs, const struct capture *capture, struct buf *content);

/* Removes what has lost its last holder. */
void blobs_sweep(struct blobs *blobs);
/* After the journal has been read: finds which of those that are held exist, and removes others. */
void blobs_reconcile(struct blobs *blobs);

/* The space on the disk of all that are held, and of those in the baseline. */
uint64_t blobs_bytes(const struct blobs *blobs);
uint64_t blobs_baseline_bytes(const struct blobs *blobs);
