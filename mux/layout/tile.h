/*
 * How a window is divided: a tree whose leaves are panes, with a border of one cell between
 * neighbours. The root is never a leaf. Sizes are shares, so they survive any resize.
 */
#pragma once

#include "core/base/list.h"
#include "mux/rect.h"

struct pane;

struct tile {
    struct tile *parent;
    struct list_link link;
    struct list children;
    bool stacked; /* its children lie one above the other, not side by side */
    int share;    /* of its parent; positive */
    struct rect area;
    struct pane *pane; /* NULL unless it is a leaf */
};

enum tile_preset {
    TILE_EVEN_HORIZONTAL,
    TILE_EVEN_VERTICAL,
    TILE_MAIN_HORIZONTAL,
    TILE_MAIN_VERTICAL,
    TILE_TILED,
    TILE_PRESET_COUNT,
};

/* Makes a last child, or a root if `parent` is NULL. */
struct tile *tile_add(struct tile *parent, struct pane *pane, int share);
void tile_free(struct tile *root);

/* Leaves in reading order; NULL after the last. */
struct tile *tile_first(struct tile *root);
struct tile *tile_next(struct tile *leaf);
struct tile *tile_of(struct tile *root, const struct pane *pane);
int tile_count(struct tile *root);
int tile_extent(const struct tile *tile, bool stacked);

/* Gives every tile its area. If they need more room than that, they take it, and this is false. */
bool tile_arrange(struct tile *root, int width, int height);

/* The functions below need an arranged tree, and leave it to be arranged again. */

/* Gives `size` cells of a leaf, or half of it if that is 0, to a new one. */
void tile_split(struct tile *leaf, struct pane *pane, bool stacked, bool before, int size);
/* Returns one tile that holds all the root has, to be split like a leaf. */
struct tile *tile_enclose(struct tile *root);
/* A neighbour gets the room. */
void tile_remove(struct tile *leaf);
/* The tile that holds `leaf` and has a sibling in that direction; or NULL. */
struct tile *tile_resizable(struct tile *leaf, bool stacked);
/* Moves the border after a tile, or else the one before it, right or down as far as it can go. */
void tile_move_border(struct tile *tile, int distance);
/* The tile that has this cell in the border after it; or NULL. */
struct tile *tile_before_border(struct tile *root, int x, int y);
/* Rebuilds the tree with its panes in the same order. */
void tile_apply_preset(struct tile *root, enum tile_preset preset);
