/*
 * What lies over a file's base (content.h): the pending writes that follow it, which are appends
 * and ranged saves, and then a revision of one of those two kinds.
 */
#pragma once

#include "fs/content/patch.h"
#include "fs/model/pending.h"

enum layers { LAYERS_PUBLISHED, LAYERS_ALL };

/* The pending writes that follow the base. NULL after the last. */
struct change *layers_first(const struct node *node);
struct change *layers_next(const struct change *change);
/* Whether the base is anything but the file's beginning. */
bool layers_any_ranged(const struct node *node);
uint64_t layers_base_size(const struct node *node);
/* The file's size without its revision. */
uint64_t layers_published_size(const struct node *node);
/* What such a write does. NULL if its body cannot be read. */
const struct patch *layers_patch(struct change *change);

/* The part of the base that is needed for these bytes of the file. */
struct span layers_narrow(struct node *node, enum layers layers, struct span span);
/* Turns that into the file's bytes. Returns 0 or a negative errno, as does the next. */
int layers_overlay(struct node *node, enum layers layers, struct span span, uint8_t *bytes);
/*
 * Makes a body with the whole file as it is after the write `last`. ENODATA unless the cache has
 * all of the base. It blocks.
 */
int layers_flatten(struct node *node, const struct change *last, uint64_t *body, uint64_t *hash);
