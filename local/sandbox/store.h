/* All the user's sandboxes, images and snapshots, in memory and on disk. */
#pragma once

#include "local/image/images.h"
#include "local/sandbox/snapshots.h"

struct store;

/* Loads what is under `folder`. Close `*store` after a failure too. */
int store_open(struct task *task, const char *folder, struct store **store, struct error *error);
/* Ends all processes and keeps all files. */
void store_close(struct task *task, struct store *store);

NEVER_NULL const struct folders *store_folders(const struct store *store);
NEVER_NULL struct images *store_images(const struct store *store);
NEVER_NULL struct snapshots *store_snapshots(const struct store *store);

size_t store_count(const struct store *store);
/* Oldest first. */
struct sandbox *store_at(const struct store *store, size_t index);
/* Returns a new reference, or NULL. */
struct sandbox *store_find(const struct store *store, const char *id);

/* Makes and starts one from a checked body. The caller gets a reference. */
int store_create(struct task *task, struct store *store, const cJSON *body,
                 struct sandbox **sandbox, struct error *error);
int store_delete(struct task *task, struct store *store, struct sandbox *sandbox,
                 struct error *error);

/* A list of the names of the sandboxes that were made from an image. */
NEVER_NULL cJSON *store_users_of(const struct store *store, const char *image);
/* EBUSY while it is used. */
int store_delete_image(struct task *task, struct store *store, const char *id, struct error *error);
