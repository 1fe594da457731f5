/* A file while it is being written. The sandbox sees nothing of it until it is published. */
#pragma once

#include "fs/volume/volume.h"

enum { REVISION_DELTA_FROM_SIZE = 64 << 10 };

struct revision {
    struct list_link link;
    struct node *node;
    uint64_t body;
    int fd;
    int source; /* -1, or open on the content that it replaces, for a delta */
    uint64_t size_before;
    int64_t mtime_before;
    int64_t written_ms;
    bool appends_only;
    bool flushed; /* since the last write */
    bool noted;   /* the journal knows of it, so it survives a crash */
    int spoiled;  /* the errno of a write that failed; then it is never published */
};

void revision_free(struct node *node);

/* Gives the file a revision, unless it has one, that holds at least its first `keep` bytes. */
int revision_need(struct node *node, struct demand *demand, uint64_t keep);
int revision_write(struct node *node, const void *bytes, size_t length, uint64_t offset,
                   bool appends);
int revision_resize(struct node *node, uint64_t size);
/* A descriptor was closed. Others may still be open. */
int revision_flush(struct node *node);
/* From now on a crash leaves it under the conflicts. */
int revision_protect(struct node *node);
/* The file has another name now. */
void revision_note_rename(struct node *node);
/* A new descriptor of its content, if a delta from that is worth having; else -1. */
int revision_open_source(struct node *node);
