#include "mux/actions/target.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/layout/layout.h"

/* "+", "-2", "{next}" and the like; 0 for any other name. */
static int step_of(const char *name)
{
    int64_t count = 1;
    if (text_equals(name, "{next}") || text_equals(name, "{previous}"))
        return name[1] == 'n' ? 1 : -1;
    if ((*name != '+' && *name != '-') ||
        (name[1] && units_parse_count(name + 1, 1, WINDOW_NUMBER_MAX, &count, NULL) < 0))
        return 0;
    return *name == '+' ? (int)count : -(int)count;
}

static struct window *window_after(const struct layout *layout, int step)
{
    struct list_link *link = &layout->current->link;
    for (int left = abs(step); left > 0; left--) {
        link = step > 0 ? link->next : link->previous;
        if (!link)
            link = step > 0 ? layout->windows.first : layout->windows.last;
    }
    return LIST_ITEM(link, struct window, link);
}

static struct window *window_named(const struct layout *layout, const char *name)
{
    struct window *found = NULL;
    LIST_EACH (window, &layout->windows, struct window, link) {
        struct buf own = {0};
        window_append_name(window, &own);
        if (text_equals(buf_text(&own), name) || (!found && text_starts_with(buf_text(&own), name)))
            found = window;
        buf_free(&own);
    }
    return found;
}

int target_window(const struct layout *layout, const char *name, struct window **window,
                  struct error *error)
{
    name = name ? name + strspn(name, ":=") : "";
    int64_t number = 0;
    if (!*name)
        *window = layout->current;
    else if (step_of(name) != 0)
        *window = window_after(layout, step_of(name));
    else if (text_equals(name, "!") || text_equals(name, "{last}"))
        *window = window_last(layout);
    else if (text_equals(name, "^") || text_equals(name, "{start}"))
        *window = LIST_ITEM(layout->windows.first, struct window, link);
    else if (text_equals(name, "$") || text_equals(name, "{end}"))
        *window = LIST_ITEM(layout->windows.last, struct window, link);
    else if (units_parse_count(name, 0, WINDOW_NUMBER_MAX, &number, NULL) == 0)
        *window = window_numbered(layout, (int)number);
    else
        *window = window_named(layout, name);
    return *window ? 0 : error_set(error, ENOENT, "there is no window %s", name);
}

struct pane *target_pane_after(const struct pane *pane, bool forward)
{
    struct tile *root = pane->window->root;
    struct tile *own = tile_of(root, pane);
    if (forward)
        return (tile_next(own) ? tile_next(own) : tile_first(root))->pane;
    struct tile *leaf = tile_first(root);
    while (tile_next(leaf) && tile_next(leaf) != own)
        leaf = tile_next(leaf);
    return leaf->pane;
}

static struct pane *pane_in(const struct window *window, const char *name)
{
    if (!*name)
        return window->focused;
    if (text_equals(name, "!") || text_equals(name, "{last}"))
        return window_last_pane(window);
    struct pane *pane = window->focused;
    for (int left = abs(step_of(name)); left > 0; left--)
        pane = target_pane_after(pane, step_of(name) > 0);
    if (step_of(name) != 0)
        return pane;
    int64_t number = 0;
    const int base = config_number(&window->layout->display->config, OPTION_PANE_BASE_INDEX);
    if (units_parse_count(name, base, base + PANE_LIMIT, &number, NULL) < 0)
        return NULL;
    struct tile *leaf = tile_first(window->root);
    while (leaf && number-- > base)
        leaf = tile_next(leaf);
    return leaf ? leaf->pane : NULL;
}

int target_pane(const struct layout *layout, const char *name, struct pane **pane,
                struct error *error)
{
    name = name ? name : "";
    const char *dot = strrchr(name, '.');
    const char *end = dot ? dot : name + (*name == ':' ? strlen(name) : 0);
    char *window_name = mem_copy(name, (size_t)(end - name));
    struct window *window = NULL;
    int result = target_window(layout, window_name, &window, error);
    free(window_name);
    if (result < 0)
        return result;
    *pane = pane_in(window, dot ? dot + 1 : end);
    return *pane ? 0 : error_set(error, ENOENT, "there is no pane %s", name);
}

int target_size(const char *text, int whole, int *cells, struct error *error)
{
    bool percent = text_ends_with(text, "%");
    char *digits = mem_copy(text, strlen(text) - percent);
    int64_t number = 0;
    int result = units_parse_count(digits, 1, percent ? 100 : VT_COLUMNS_MAX, &number, error);
    free(digits);
    *cells = percent ? LARGER((int)number * whole / 100, 1) : (int)number;
    return result;
}
