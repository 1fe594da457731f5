/* The layout between two screens. The screen that changes or leaves last has its own kept. */
#pragma once

#include "core/task/task.h"

struct layout;
struct sandbox;

struct store {
    char *path;  /* NULL while nothing is to be saved */
    char *saved; /* what this screen wrote last */
    bool changed;
    struct task_group *saver;
    struct condition stirred;
};

void store_free(struct store *store);
/*
 * Opens the stored windows, waking nothing, and saves every change from then on. The terminal
 * `wanted` of `sandbox` is opened by that name, whichever has it now. Both may be NULL.
 */
void store_restore(struct task *task, struct layout *layout, struct sandbox *sandbox,
                   const char *wanted);
void store_note_change(struct store *store);
/* Saves at once, and for the last time. */
void store_finish(struct task *task, struct layout *layout);
