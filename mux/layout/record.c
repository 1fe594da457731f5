#include "mux/layout/record.h"

#include "client/sandbox/directory.h"
#include "client/sandbox/provider.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"
#include "mux/layout/window.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdio.h>

enum { SHARE_MAX = 1000000, LISTING_MS = 2000 };

struct reader {
    struct task *task;
    struct layout *layout;
    const struct sandbox *sandbox;
    const char *wanted;
    bool has_listed;
};

static void write_pane(const struct pane *pane, cJSON *object)
{
    const struct term_status *status = terminal_status(pane->terminal);
    cJSON_AddStringToObject(object, "provider", provider_name(sandbox_provider(pane->sandbox)));
    cJSON_AddStringToObject(object, "sandbox", sandbox_id(pane->sandbox));
    cJSON_AddNumberToObject(object, "visit", (double)pane->visit);
    if (terminal_is_temporary(pane->terminal))
        return;
    char id[sizeof(status->id) * 2 + 1];
    snprintf(id, sizeof(id), "%" PRIx64, status->id);
    cJSON_AddStringToObject(object, "terminal", status->name);
    cJSON_AddStringToObject(object, "id", id);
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

char *record_write(const struct layout *layout)
{
    cJSON *record = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(record, "version", RECORD_VERSION);
    cJSON *windows = cJSON_AddArrayToObject(record, "windows");
    LIST_EACH (window, &layout->windows, struct window, link) {
        cJSON *object = write_tile(window->root);
        cJSON_AddNumberToObject(object, "number", window->number);
        cJSON_AddStringToObject(object, "name", window->name ? window->name : "");
        cJSON_AddBoolToObject(object, "zoomed", window->zoomed);
        cJSON_AddItemToArray(windows, object);
    }
    char *text = mem_require(cJSON_PrintUnformatted(record));
    cJSON_Delete(record);
    return text;
}

static const char *text_in(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static int number_in(const cJSON *object, const char *key, int least, int most)
{
    const cJSON *item = cJSON_GetObjectItem(object, key);
    return rect_clamp(cJSON_IsNumber(item) ? item->valueint : least, least, most);
}

/* The listings that are remembered may have been lost with the cache. */
static bool look_up(const struct reader *reader, const cJSON *object, struct sandbox **sandbox)
{
    struct provider *provider = NULL;
    if (client_provider_named(reader->layout->client, text_in(object, "provider"), &provider,
                              NULL) == 0)
        *sandbox = provider_sandbox_by_id(provider, text_in(object, "sandbox"));
    return !provider || *sandbox;
}

static struct sandbox *find_sandbox(struct reader *reader, const cJSON *object)
{
    struct sandbox *sandbox = NULL;
    if (!look_up(reader, object, &sandbox) && !reader->has_listed) {
        reader->has_listed = true;
        directory_refresh(reader->layout->client, 0);
        directory_await(reader->task, reader->layout->client, clock_ms() + LISTING_MS);
        look_up(reader, object, &sandbox);
    }
    return sandbox && sandbox_state(sandbox) != SANDBOX_GONE ? sandbox : NULL;
}

/* A temporary terminal has ended, and a shell takes its place. */
static struct pane *read_pane(struct reader *reader, const cJSON *object)
{
    const char *name = text_in(object, "terminal");
    struct pane_request request = {.sandbox = find_sandbox(reader, object),
                                   .name = *name ? name : NULL,
                                   .id = strtoull(text_in(object, "id"), NULL, 16)};
    if (request.sandbox == reader->sandbox && text_equals(name, reader->wanted))
        request.id = 0;
    if (request.id != 0)
        request.opening = TERMINAL_ATTACH;
    else
        request.opening = *name ? TERMINAL_ATTACH_OR_CREATE : TERMINAL_CREATE;
    struct pane *pane = NULL;
    if (!request.sandbox || pane_open(reader->layout, &request, &pane, NULL) < 0)
        return NULL;
    pane->restored = request.id != 0;
    pane->visit = (uint64_t)number_in(object, "visit", 0, INT32_MAX);
    reader->layout->visits = LARGER(reader->layout->visits, pane->visit);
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

static void read_window(struct reader *reader, const cJSON *object)
{
    struct tile *root = tile_add(NULL, NULL, 1);
    read_tiles(reader, object, root, 0);
    if (root->children.count == 0) {
        tile_free(root);
        return;
    }
    struct window *window =
        window_new(reader->layout, root, number_in(object, "number", 0, WINDOW_NUMBER_MAX));
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
        window->focused = leaf->pane->visit > window->focused->visit ? leaf->pane : window->focused;
    window->visit = window->focused->visit;
    window->zoomed = cJSON_IsTrue(cJSON_GetObjectItem(object, "zoomed")) && tile_count(root) > 1;
    window_rename(window, text_in(object, "name"));
    if (window->visit > reader->layout->current->visit)
        reader->layout->current = window;
}

void record_open(struct task *task, struct layout *layout, const cJSON *record,
                 const struct sandbox *sandbox, const char *wanted)
{
    struct reader reader = {.task = task, .layout = layout, .sandbox = sandbox, .wanted = wanted};
    const cJSON *object = NULL;
    cJSON_ArrayForEach (object, cJSON_GetObjectItem(record, "windows"))
        read_window(&reader, object);
}
