#include "mux/layout/tile.h"

#include "core/base/mem.h"

static struct tile *tile_at(struct list_link *link)
{
    return LIST_ITEM(link, struct tile, link);
}

static void insert(struct tile *parent, struct list_link *next, struct tile *tile)
{
    tile->parent = parent;
    list_insert(&parent->children, next, &tile->link);
}

struct tile *tile_add(struct tile *parent, struct pane *pane, int share)
{
    struct tile *tile = MEM_NEW(struct tile);
    tile->pane = pane;
    tile->share = share;
    if (parent)
        insert(parent, NULL, tile);
    return tile;
}

static void free_children(struct tile *tile)
{
    while (tile->children.first)
        tile_free(tile_at(list_shift(&tile->children)));
}

void tile_free(struct tile *root)
{
    free_children(root);
    free(root);
}

struct tile *tile_first(struct tile *root)
{
    while (root && !root->pane)
        root = tile_at(root->children.first);
    return root;
}

struct tile *tile_next(struct tile *leaf)
{
    while (leaf && !leaf->link.next)
        leaf = leaf->parent;
    return leaf ? tile_first(tile_at(leaf->link.next)) : NULL;
}

struct tile *tile_of(struct tile *root, const struct pane *pane)
{
    struct tile *leaf = tile_first(root);
    while (leaf && leaf->pane != pane)
        leaf = tile_next(leaf);
    return leaf;
}

int tile_count(struct tile *root)
{
    int count = 0;
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
        count++;
    return count;
}

int tile_extent(const struct tile *tile, bool stacked)
{
    return stacked ? tile->area.height : tile->area.width;
}

/* A span is an extent with the border after it, so spans add up. This is the least one. */
static int least_span(const struct tile *tile, bool stacked)
{
    int span = 0;
    LIST_EACH (child, &tile->children, struct tile, link) {
        int needed = least_span(child, stacked);
        span = tile->stacked == stacked ? span + needed : LARGER(span, needed);
    }
    return LARGER(span, 2);
}

static void place(struct tile *tile, struct rect area)
{
    tile->area = area;
    int64_t shares = 0;
    LIST_EACH (child, &tile->children, struct tile, link)
        shares += child->share;
    int left = tile_extent(tile, tile->stacked) + 1;
    int reserved = least_span(tile, tile->stacked);
    LIST_EACH (child, &tile->children, struct tile, link) {
        int least = least_span(child, tile->stacked);
        reserved -= least;
        int fair = (int)(((int64_t)left * child->share + shares / 2) / LARGER(shares, 1));
        int span = rect_clamp(fair, least, left - reserved);
        *(tile->stacked ? &area.height : &area.width) = span - 1;
        place(child, area);
        *(tile->stacked ? &area.y : &area.x) += span;
        left -= span;
        shares -= child->share;
    }
}

bool tile_arrange(struct tile *root, int width, int height)
{
    const struct rect area = {0, 0, LARGER(width, least_span(root, false) - 1),
                              LARGER(height, least_span(root, true) - 1)};
    place(root, area);
    return area.width == width && area.height == height;
}

/* From here on a share is a span, and can be changed cell by cell. */
static void count_in_cells(struct tile *parent)
{
    LIST_EACH (child, &parent->children, struct tile, link)
        child->share = tile_extent(child, parent->stacked) + 1;
}

/* Puts a tile's children in its place. */
static void dissolve(struct tile *tile)
{
    struct tile *parent = tile->parent;
    while (tile->children.first)
        insert(parent, &tile->link, tile_at(list_shift(&tile->children)));
    list_remove(&parent->children, &tile->link);
    free(tile);
}

struct tile *tile_enclose(struct tile *root)
{
    if (root->children.count == 1)
        return tile_at(root->children.first);
    struct tile *all = tile_add(NULL, NULL, 1);
    all->stacked = root->stacked;
    all->area = root->area;
    while (root->children.first)
        insert(all, NULL, tile_at(list_shift(&root->children)));
    insert(root, NULL, all);
    return all;
}

void tile_split(struct tile *leaf, struct pane *pane, bool stacked, bool before, int size)
{
    if (leaf->parent->children.count > 1 && leaf->parent->stacked != stacked) {
        struct tile *holder = leaf;
        leaf = tile_add(holder, holder->pane, 1);
        leaf->area = holder->area;
        holder->pane = NULL;
    }
    struct tile *parent = leaf->parent;
    parent->stacked = stacked;
    count_in_cells(parent);
    int span = rect_clamp(size > 0 ? size + 1 : leaf->share / 2, 2, leaf->share - 2);
    leaf->share = LARGER(leaf->share - span, 2);
    insert(parent, before ? &leaf->link : leaf->link.next, tile_add(NULL, pane, span));
    if (leaf->pane || leaf->stacked != stacked)
        return;
    const int extent = tile_extent(leaf, stacked) + 1;
    LIST_EACH (child, &leaf->children, struct tile, link)
        child->share = LARGER((tile_extent(child, stacked) + 1) * leaf->share / extent, 1);
    dissolve(leaf);
}

/* Keeps the tree flat: no tile but the root has one child, and none is divided as its parent is. */
static void lift_only_child(struct tile *holder)
{
    struct tile *child = tile_at(holder->children.first);
    if (child->pane && holder->parent) {
        holder->pane = child->pane;
        free_children(holder);
    } else if (!child->pane) {
        holder->stacked = child->stacked;
        dissolve(child);
        struct tile *parent = holder->parent;
        if (parent && parent->stacked == holder->stacked) {
            dissolve(holder);
            count_in_cells(parent);
        }
    }
}

void tile_remove(struct tile *leaf)
{
    struct tile *parent = leaf->parent;
    struct tile *heir = tile_at(leaf->link.previous ? leaf->link.previous : leaf->link.next);
    if (heir)
        heir->share += leaf->share;
    list_remove(&parent->children, &leaf->link);
    free(leaf);
    if (parent->children.count == 1)
        lift_only_child(parent);
}

struct tile *tile_resizable(struct tile *leaf, bool stacked)
{
    for (struct tile *tile = leaf; tile->parent; tile = tile->parent) {
        if (tile->parent->stacked == stacked && tile->parent->children.count > 1)
            return tile;
    }
    return NULL;
}

void tile_move_border(struct tile *tile, int distance)
{
    struct tile *first = tile->link.next ? tile : tile_at(tile->link.previous);
    struct tile *second = tile_at(first->link.next);
    struct tile *growing = distance > 0 ? first : second;
    struct tile *giving = distance > 0 ? second : first;
    count_in_cells(tile->parent);
    for (int wanted = abs(distance); giving && wanted > 0;) {
        int taken = SMALLER(wanted, giving->share - least_span(giving, tile->parent->stacked));
        giving->share -= taken;
        growing->share += taken;
        wanted -= taken;
        giving = tile_at(distance > 0 ? giving->link.next : giving->link.previous);
    }
}

struct tile *tile_before_border(struct tile *root, int x, int y)
{
    LIST_EACH (child, &root->children, struct tile, link) {
        if (rect_holds(child->area, x, y))
            return tile_before_border(child, x, y);
        struct rect with_border = child->area;
        *(root->stacked ? &with_border.height : &with_border.width) += 1;
        if (child->link.next && rect_holds(with_border, x, y))
            return child;
    }
    return NULL;
}

/* Adds one child that holds the panes evenly, across its parent's direction. */
static void add_strip(struct tile *parent, struct pane **panes, int count, int share)
{
    struct tile *strip = tile_add(parent, count == 1 ? panes[0] : NULL, share);
    strip->stacked = !parent->stacked;
    for (int i = 0; count > 1 && i < count; i++)
        tile_add(strip, panes[i], 1);
}

static int strip_length(enum tile_preset preset, int count, int done)
{
    if (preset == TILE_MAIN_HORIZONTAL || preset == TILE_MAIN_VERTICAL)
        return done == 0 ? 1 : count - 1;
    int across = 1;
    while (preset == TILE_TILED && across * (across + 1) < count)
        across++;
    return SMALLER(across, count - done);
}

void tile_apply_preset(struct tile *root, enum tile_preset preset)
{
    int count = 0;
    struct pane **panes = mem_alloc((size_t)tile_count(root), sizeof(struct pane *));
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
        panes[count++] = leaf->pane;
    free_children(root);
    root->stacked = preset != TILE_EVEN_HORIZONTAL && preset != TILE_MAIN_VERTICAL;
    bool has_main = preset == TILE_MAIN_HORIZONTAL || preset == TILE_MAIN_VERTICAL;
    for (int done = 0, length = 0; done < count; done += length) {
        length = strip_length(preset, count, done);
        add_strip(root, panes + done, length, has_main && done == 0 ? 3 : 2);
    }
    free(panes);
}
