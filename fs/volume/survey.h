/* One request for the listings of some directories, and taking its answers into the tree. */
#pragma once

#include "fs/volume/volume.h"

struct survey {
    struct list_link link;
    struct volume *volume;
    enum access_intent intent;
    struct node **nodes; /* held */
    size_t count;
    size_t capacity;
    size_t required;
    size_t extra_entries;
    bool scans; /* without the guest: goes on to the directories around */
    uint64_t asked;
    uint64_t era;
};

/* Whether the sandbox has this directory where the tree has it. */
bool survey_can_ask(const struct node *node);
NEVER_NULL struct survey *survey_new(struct volume *volume, enum access_intent intent);
/* The required directories are added before the optional ones. */
void survey_require(struct survey *survey, struct node *node);
void survey_add(struct survey *survey, struct node *node);
/* A task; it frees its argument, which is the survey. */
void survey_run(struct task *task, void *argument);
/* Frees the tombstones that no listing under way could contradict. */
void survey_tidy(struct volume *volume);
