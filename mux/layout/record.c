#include "mux/layout/record.h"

#include "client/sandbox/directory.h"
#include "client/sandbox/provider.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"
#include "mux/layout/sessions.h"

#include <inttypes.h>
#include <stdio.h>

enum { SHARE_MAX = 1000000, LISTING_MS = 2000 };

struct reader {
    struct layout *layout;
    const struct record_wish *wish;
    struct list old_windows;
    struct window claimed; /* what panes point to until their window is made */
};

static void write_id(cJSON *object, const char *name, uint64_t id)
{
    char text[sizeof(id) * 2 + 1];
    snprintf(text, sizeof(text), "%" PRIx64, id);
    cJSON_AddStringToObject(object, name, text);
}

static void write_pane(const struct pane *pane, cJSON *object)
{
    const struct term_status *status = terminal_status(pane->terminal);
    write_id(object, "key", pane->key);
    cJSON_AddStringToObject(object, "provider", provider_name(sandbox_provider(pane->sandbox)));
    cJSON_AddStringToObject(object, "sandbox", sandbox_id(pane->sandbox));
    cJSON_AddNumberToObject(object, "visit", (double)pane->visit);
    if (pane->on_laptop)
        cJSON_AddTrueToObject(object, "laptop");
    if (terminal_is_temporary(pane->terminal))
        return;
    cJSON_AddStringToObject(object, "terminal", status->name);
    write_id(object, "id", status->id);
}

static cJSON *write_tile(const struct tile *tile)
{
    cJSON *object = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(object, "share", tile->share);
    if (tile->pane) {
        write_pane(tile->pane, object);
        return object;
    }
    cJSON_AddBoolToObject(object, "stacked", tile->stacked);
    cJSON *children = cJSON_AddArrayToObject(object, "tiles");
    LIST_EACH (child, &tile->children, struct tile, link)
        cJSON_AddItemToArray(children, write_tile(child));
    return object;
}

cJSON *record_of(const struct layout *layout)
{
    cJSON *record = sessions_empty_record();
    LIST_EACH (window, &layout->windows, struct window, link) {
        cJSON *object = write_tile(window->root);
        write_id(object, "key", window->key);
        cJSON_AddNumberToObject(object, "number", window->number);
        cJSON_AddStringToObject(object, "name", window->name ? window->name : "");
        cJSON_AddBoolToObject(object, "zoomed", window->zoomed);
        cJSON_AddItemToArray(cJSON_GetObjectItem(record, "windows"), object);
    }
    return record;
}

static const char *text_in(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static uint64_t id_in(const cJSON *object, const char *key)
{
    return strtoull(text_in(object, key), NULL, 16);
}

static int number_in(const cJSON *object, const char *key, int least, int most)
{
    const cJSON *item = cJSON_GetObjectItem(object, key);
    return rect_clamp(cJSON_IsNumber(item) ? item->valueint : least, least, most);
}

/* False if a listing may yet turn it up. */
static bool find_sandbox(const struct layout *layout, const cJSON *object, struct sandbox **sandbox)
{
    struct provider *provider = NULL;
    *sandbox = NULL;
    if (client_provider_named(layout->client, text_in(object, "provider"), &provider, NULL) == 0)
        *sandbox = provider_sandbox_by_id(provider, text_in(object, "sandbox"));
    return !provider || *sandbox;
}

static bool knows_all(const struct layout *layout, const cJSON *tiles)
{
    const cJSON *tile = NULL;
    struct sandbox *sandbox = NULL;
    cJSON_ArrayForEach (tile, tiles) {
        const cJSON *children = cJSON_GetObjectItem(tile, "tiles");
        if (children ? !knows_all(layout, children) : !find_sandbox(layout, tile, &sandbox))
            return false;
    }
    return true;
}

void record_look_up(struct task *task, struct layout *layout, const cJSON *record)
{
    if (knows_all(layout, cJSON_GetObjectItem(record, "windows")))
        return;
    directory_refresh(layout->client, 0);
    directory_await(task, layout->client, clock_ms() + LISTING_MS);
}

static struct pane *find_pane(const struct layout *layout, const cJSON *object,
                              const struct sandbox *sandbox)
{
    const uint64_t id = id_in(object, "id");
    const uint64_t key = id_in(object, "key");
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        const bool by_key = id == 0 || pane_is_private(pane);
        if (pane->sandbox == sandbox &&
            (by_key ? pane->key == key : terminal_status(pane->terminal)->id == id))
            return pane;
    }
    return NULL;
}

/* A terminal that was another screen's alone is replaced by a shell. */
static struct pane *open_pane(const struct reader *reader, const cJSON *object,
                              struct sandbox *sandbox)
{
    const struct record_wish *wish = reader->wish;
    const char *name = text_in(object, "terminal");
    struct pane_request request = {.sandbox = sandbox,
                                   .name = *name ? name : NULL,
                                   .id = id_in(object, "id"),
                                   .on_laptop =
                                       cJSON_IsTrue(cJSON_GetObjectItem(object, "laptop"))};
    /* Another screen is still starting that terminal, and will write its id. */
    if ((wish->is_news || (!*name && !wish->is_alone)) && request.id == 0 &&
        cJSON_HasObjectItem(object, "id"))
        return NULL;
    if (sandbox == wish->sandbox && text_equals(name, wish->terminal))
        request.id = 0;
    if (request.id != 0)
        request.opening = TERMINAL_ATTACH;
    else
        request.opening = *name ? TERMINAL_ATTACH_OR_CREATE : TERMINAL_CREATE;
    struct pane *pane = NULL;
    if (sandbox_state(sandbox) == SANDBOX_GONE ||
        pane_open(reader->layout, &request, &pane, NULL) < 0)
        return NULL;
    pane->restored = request.id != 0;
    pane->visit = wish->is_news ? 0 : (uint64_t)number_in(object, "visit", 0, INT32_MAX);
    reader->layout->visits = LARGER(reader->layout->visits, pane->visit);
    return pane;
}

static struct pane *read_pane(struct reader *reader, const cJSON *object)
{
    struct sandbox *sandbox = NULL;
    find_sandbox(reader->layout, object, &sandbox);
    struct pane *pane = find_pane(reader->layout, object, sandbox);
    if (!pane && sandbox)
        pane = open_pane(reader, object, sandbox);
    if (!pane || pane->window)
        return NULL;
    pane->key = id_in(object, "key");
    pane->window = &reader->claimed;
    return pane;
}

static void read_tiles(struct reader *reader, const cJSON *object, struct tile *tile, int depth)
{
    const cJSON *item = NULL;
    tile->stacked = cJSON_IsTrue(cJSON_GetObjectItem(object, "stacked"));
    cJSON_ArrayForEach (item, cJSON_GetObjectItem(object, "tiles")) {
        struct tile *child = tile_add(tile, NULL, number_in(item, "share", 1, SHARE_MAX));
        if (!cJSON_HasObjectItem(item, "tiles"))
            child->pane = read_pane(reader, item);
        else if (depth < PANE_LIMIT)
            read_tiles(reader, item, child, depth + 1);
        if (!child->pane && child->children.count == 0) {
            list_remove(&tile->children, &child->link);
            tile_free(child);
        }
    }
}

/* What each screen has for itself. */
static void inherit(const struct reader *reader, struct window *window)
{
    LIST_EACH (old, &reader->old_windows, struct window, link) {
        if (old->key != window->key)
            continue;
        window->focused = tile_of(window->root, old->focused) ? old->focused : window->focused;
        window->visit = old->visit;
        window->zoomed = old->zoomed && tile_count(old->root) == tile_count(window->root);
        window->synchronized = old->synchronized;
        window->has_activity = old->has_activity;
        window->next_preset = old->next_preset;
    }
}

static void read_window(struct reader *reader, const cJSON *object)
{
    struct tile *root = tile_add(NULL, NULL, 1);
    read_tiles(reader, object, root, 0);
    if (root->children.count == 0) {
        tile_free(root);
        return;
    }
    struct window *window =
        window_new(reader->layout, root, number_in(object, "number", -1, WINDOW_NUMBER_MAX));
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
        window->focused = leaf->pane->visit > window->focused->visit ? leaf->pane : window->focused;
    window->key = id_in(object, "key");
    window->visit = window->focused->visit;
    window->zoomed = !reader->wish->is_news &&
                     cJSON_IsTrue(cJSON_GetObjectItem(object, "zoomed")) && tile_count(root) > 1;
    window_rename(window, text_in(object, "name"));
    inherit(reader, window);
    if (window->visit > reader->layout->current->visit)
        reader->layout->current = window;
}

/* An editor on the laptop must not end because another screen has closed its stand-in. */
static bool is_in_use(const struct pane *pane)
{
    return pane_is_private(pane) &&
           (pane->typed_at != 0 || !terminal_status(pane->terminal)->login_shell);
}

void record_apply(struct layout *layout, const cJSON *record, const struct record_wish *wish)
{
    struct reader reader = {.layout = layout, .wish = wish, .old_windows = layout->windows};
    struct pane *focused = layout_pane(layout);
    layout->windows = (struct list){0};
    layout->current = NULL;
    LIST_EACH (pane, &layout->panes, struct pane, link)
        pane->window = NULL;
    const cJSON *object = NULL;
    cJSON_ArrayForEach (object, cJSON_GetObjectItem(record, "windows"))
        read_window(&reader, object);
    LIST_EACH (old, &reader.old_windows, struct window, link) {
        tile_free(old->root);
        free(old->name);
        free(old);
    }
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (!pane->window && is_in_use(pane))
            window_add(pane, &(struct placement){.keeps_focus = true});
        if (pane == focused && pane->window)
            window_focus(pane);
    }
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (!pane->window)
            pane_release(pane);
    }
    window_arrange(layout);
    condition_signal(&layout->display->turned);
}
