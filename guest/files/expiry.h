/* Which kept versions stay: by age, by their size in all, and by the space on the disk. */
#pragma once

#include "guest/service.h"

struct expiry_item {
    char *name;
    int64_t time;
    uint64_t size;
};

struct expiry_list {
    struct expiry_item *items; /* newest first */
    size_t count;
    size_t capacity;
};

/* Only lists, and blocks. */
struct expiry_list expiry_list_versions(const struct guest *guest);
/* Removes what is too old or too much, and lists the rest. */
struct expiry_list expiry_list(struct task *task, const struct guest *guest);
void expiry_list_free(struct expiry_list *list);
/* Only removes, unless that was done a moment ago. */
void expiry_run(struct task *task, struct guest *guest);

/*
 * If the store's disk has no space for `bytes` more, the history gives way, and then versions,
 * oldest first. Conflicts never do, nor the one named `spared`.
 */
void expiry_make_space(struct task *task, const struct guest *guest, uint64_t bytes,
                       const char *spared);
/* Whether the disk was found full lately: whoever removes files then wants the space. */
bool expiry_was_full(const struct guest *guest);
