#include "mux/layout/window.h"

#include "core/base/random.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"

enum { SPLIT_LEAST = 3 };

struct window *window_numbered(const struct layout *layout, int number)
{
    LIST_EACH (window, &layout->windows, struct window, link) {
        if (window->number == number)
            return window;
    }
    return NULL;
}

static void insert(struct window *window)
{
    struct list_link *next = window->layout->windows.first;
    while (next && LIST_ITEM(next, struct window, link)->number < window->number)
        next = next->next;
    list_insert(&window->layout->windows, next, &window->link);
}

struct window *window_new(struct layout *layout, struct tile *root, int number)
{
    for (int free = config_number(&layout->display->config, OPTION_BASE_INDEX);
         number < 0 || window_numbered(layout, number); free++)
        number = free;
    struct window *window = MEM_NEW(struct window);
    *window = (struct window){.layout = layout,
                              .key = random_u64(),
                              .number = number,
                              .root = root,
                              .focused = tile_first(root)->pane};
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
        leaf->pane->window = window;
    insert(window);
    if (!layout->current)
        layout->current = window;
    return window;
}

static void free_window(struct window *window)
{
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf))
        leaf->pane->window = NULL;
    list_remove(&window->layout->windows, &window->link);
    tile_free(window->root);
    free(window->name);
    free(window);
}

void window_free_all(struct layout *layout)
{
    LIST_EACH (window, &layout->windows, struct window, link)
        free_window(window);
    layout->current = NULL;
}

/* A window that is too small for its panes shows the focused one alone. */
void window_arrange(struct layout *layout)
{
    const struct rect whole = layout_tile_area(layout);
    LIST_EACH (window, &layout->windows, struct window, link) {
        bool alone = !tile_arrange(window->root, whole.width, whole.height) || window->zoomed;
        for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf)) {
            bool shown = window == layout->current && !layout->covered &&
                         (!alone || leaf->pane == window->focused);
            struct rect area = leaf->area;
            area.y += whole.y;
            pane_place(leaf->pane, !shown ? (struct rect){0} : alone ? whole : area);
        }
    }
    layout_follow_focus(layout);
    store_note_change(&layout->store);
    display_redraw(layout->display);
}

void window_focus(struct pane *pane)
{
    struct window *window = pane->window;
    window->zoomed &= pane == window->focused;
    window->focused = pane;
    window->has_activity = false;
    pane->visit = window->visit = ++window->layout->visits;
    window->layout->current = window;
    window_arrange(window->layout);
}

void window_select(struct window *window)
{
    window_focus(window->focused);
}

struct window *window_last(const struct layout *layout)
{
    struct window *last = NULL;
    LIST_EACH (window, &layout->windows, struct window, link) {
        if (window != layout->current && (!last || window->visit > last->visit))
            last = window;
    }
    return last;
}

struct pane *window_last_pane(const struct window *window)
{
    struct pane *last = NULL;
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf)) {
        if (leaf->pane != window->focused && (!last || leaf->pane->visit > last->visit))
            last = leaf->pane;
    }
    return last;
}

int window_check_split(const struct layout *layout, const struct placement *placement,
                       struct error *error)
{
    const struct window *window = layout->current;
    if (placement->kind != PLACE_IN_NEW_WINDOW && window &&
        tile_extent(tile_of(window->root, window->focused), placement->stacked) < SPLIT_LEAST)
        return error_set(error, ENOSPC, "no space for a new pane: enlarge this one first");
    return 0;
}

void window_add(struct pane *pane, const struct placement *placement)
{
    struct layout *layout = pane->layout;
    struct window *window = layout->current;
    if (placement->kind != PLACE_IN_NEW_WINDOW && window) {
        struct tile *whole = placement->kind == PLACE_SPLITTING_WINDOW
                                 ? tile_enclose(window->root)
                                 : tile_of(window->root, window->focused);
        tile_split(whole, pane, placement->stacked, placement->before, placement->size);
        pane->window = window;
        window->zoomed = false;
    } else {
        struct tile *root = tile_add(NULL, NULL, 1);
        tile_add(root, pane, 1);
        window_new(layout, root, -1);
    }
    if (placement->keeps_focus)
        window_arrange(layout);
    else
        window_focus(pane);
}

int window_open_pane(struct layout *layout, const struct pane_request *request,
                     const struct placement *placement, struct error *error)
{
    struct pane *pane = NULL;
    int result = window_check_split(layout, placement, error);
    if (result == 0 && (result = pane_open(layout, request, &pane, error)) == 0)
        window_add(pane, placement);
    return result;
}

int window_show_terminal(struct layout *layout, struct sandbox *sandbox,
                         const struct term_status *status, const struct placement *placement,
                         struct error *error)
{
    struct pane *pane = pane_find(layout, sandbox, status->id);
    if (!pane) {
        const struct pane_request request = {
            .sandbox = sandbox, .opening = TERMINAL_ATTACH, .name = status->name, .id = status->id};
        return window_open_pane(layout, &request, placement, error);
    }
    if (placement->kind == PLACE_IN_NEW_WINDOW || pane->window == layout->current) {
        window_focus(pane);
        return 0;
    }
    int result = window_check_split(layout, placement, error);
    if (result == 0) {
        window_remove(pane);
        window_add(pane, placement);
    }
    return result;
}

void window_remove(struct pane *pane)
{
    struct layout *layout = pane->layout;
    struct window *window = pane->window;
    layout_forget_pane(layout, pane);
    pane->window = NULL;
    pane_place(pane, (struct rect){0});
    if (pane == window->focused)
        window->focused = window_last_pane(window);
    if (window->focused) {
        window->zoomed = false;
        tile_remove(tile_of(window->root, pane));
    } else {
        if (window == layout->current)
            layout->current = window_last(layout);
        free_window(window);
        if (config_number(&layout->display->config, OPTION_RENUMBER_WINDOWS))
            window_renumber_all(layout);
    }
    window_arrange(layout);
    if (!layout->current)
        condition_signal(&layout->display->turned);
}

void window_swap_panes(struct pane *first, struct pane *second)
{
    struct window *one = first->window;
    struct window *other = second->window;
    struct tile *place = tile_of(one->root, first);
    tile_of(other->root, second)->pane = first;
    place->pane = second;
    first->window = other;
    second->window = one;
    if (one != other) {
        one->focused = one->focused == first ? second : one->focused;
        other->focused = other->focused == second ? first : other->focused;
    }
    one->zoomed = other->zoomed = false;
}

void window_renumber(struct window *window, int number)
{
    list_remove(&window->layout->windows, &window->link);
    window->number = number;
    insert(window);
}

void window_rename(struct window *window, const char *name)
{
    char shortened[WINDOW_NAME_MAX + 1];
    text_shorten(shortened, sizeof(shortened), name);
    free(window->name);
    window->name = *name ? mem_string(shortened) : NULL;
}

void window_append_name(const struct window *window, struct buf *out)
{
    if (window->name)
        buf_append_text(out, window->name);
    else
        pane_append_name(window->focused, out);
}

void window_free_number(struct layout *layout, int number)
{
    LIST_EACH (window, &layout->windows, struct window, link) {
        if (window->number == number)
            window->number = ++number;
    }
}

void window_renumber_all(struct layout *layout)
{
    int number = config_number(&layout->display->config, OPTION_BASE_INDEX);
    LIST_EACH (window, &layout->windows, struct window, link)
        window->number = number++;
}

/* What is meant for sandboxes must not run on the laptop too. */
void window_send(struct pane *pane, const struct vt_input *input)
{
    struct tile *first = pane->window->synchronized ? tile_first(pane->window->root) : NULL;
    pane_send(pane, input);
    for (struct tile *leaf = first; leaf; leaf = tile_next(leaf)) {
        if (leaf->pane != pane && leaf->pane->on_laptop == pane->on_laptop)
            pane_send(leaf->pane, input);
    }
}

int window_pane_number(const struct pane *pane)
{
    int number = config_number(&pane->layout->display->config, OPTION_PANE_BASE_INDEX);
    for (struct tile *leaf = tile_first(pane->window->root); leaf->pane != pane;
         leaf = tile_next(leaf))
        number++;
    return number;
}

bool window_is_waiting(const struct window *window)
{
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf)) {
        if (terminal_status(leaf->pane->terminal)->activity == TERM_WAITING)
            return true;
    }
    return false;
}
