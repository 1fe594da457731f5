/* Pushes the changes in watched directories to a client, for as long as it has a channel open. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct notifier;

/* False past the sandbox's limit of watches. */
bool notifier_watch(struct notifier *notifier, const char *path);
bool notifier_is_watching(const struct notifier *notifier, const char *path);
void notifier_unwatch(struct notifier *notifier, const char *path);

/* Sends every change made so far, or a gap, without waiting. */
void notifier_catch_up(struct notifier *notifier);
/* How many events have been sent. */
uint64_t notifier_count(const struct notifier *notifier);
