/*
 * What was written to parts of a file, without the rest of that file, which is its source. On disk
 * it is a log that describes itself, so that it can be salvaged without the journal. Functions that
 * return an int give 0 or a negative errno.
 */
#pragma once

#include "core/files/operation.h"

/* `size` bytes of the file from `offset` on, which lie in the log at `at`. */
struct extent {
    uint64_t offset;
    uint64_t size;
    uint64_t at;
};

/* A byte outside the extents is the source's if it lies before `kept`, and else 0. */
struct patch {
    uint64_t kept;
    uint64_t size;          /* of the file */
    struct extent *extents; /* in order, and apart */
    size_t count;
    size_t capacity;
    uint64_t length;    /* of the log */
    struct extent last; /* the log's last entry, if that is a write */
};

/* From `start` up to `end`. */
struct span {
    uint64_t start;
    uint64_t end;
};

/* Begins a log in an empty file. `name` tells it from a user's file with the same bytes. */
int patch_begin(struct patch *patch, int fd, uint64_t name, uint64_t source_size);
bool patch_is_log(int fd, uint64_t name);
/* Takes what lies in the first `length` bytes. Free it whatever the result. */
int patch_load(struct patch *patch, int fd, uint64_t length, uint64_t source_size);
/* Describes a plain file of `length` bytes that follow the source. */
struct patch patch_of_append(uint64_t source_size, uint64_t length);
void patch_free(struct patch *patch);

int patch_write(struct patch *patch, int fd, const void *bytes, size_t length, uint64_t offset);
int patch_resize(struct patch *patch, int fd, uint64_t size);

/* Whether any of these bytes has been written. */
bool patch_touches(const struct patch *patch, struct span span);
/* The shortest part of `span` outside which nothing of the source is left. */
struct span patch_narrow(const struct patch *patch, struct span span);
/* Turns the source's bytes in `span` into the file's. */
int patch_overlay(const struct patch *patch, int fd, struct span span, uint8_t *bytes);
/* Turns `target`, a copy of the source, into the file. It blocks. */
int patch_apply(const struct patch *patch, int fd, int target);
/* Makes the put a ranged one, whose body is the log. Its delta's pieces are to free. */
void patch_describe(const struct patch *patch, struct file_operation *put);
