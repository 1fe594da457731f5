#include "mux/layout/merge.h"

#include "core/base/map.h"
#include "core/base/text.h"

#include <stdio.h>

static cJSON *windows_of(const cJSON *record)
{
    return cJSON_GetObjectItem(record, "windows");
}

static cJSON *tiles_of(const cJSON *tile)
{
    return cJSON_GetObjectItem(tile, "tiles");
}

static const char *key_of(const cJSON *object)
{
    return json_text(object, "key") ? json_text(object, "key") : "";
}

static cJSON *copy_of(const cJSON *object)
{
    return mem_require(cJSON_Duplicate(object, true));
}

/* By their place, so that every screen gives the same ones. */
static void give_keys(cJSON *tile, bool is_window, unsigned *count)
{
    char key[sizeof(*count) * 2 + 1];
    snprintf(key, sizeof(key), "%x", ++*count);
    if (cJSON_IsObject(tile) && (is_window || !tiles_of(tile)) && !cJSON_HasObjectItem(tile, "key"))
        cJSON_AddStringToObject(tile, "key", key);
    cJSON *child = NULL;
    cJSON_ArrayForEach (child, tiles_of(tile))
        give_keys(child, false, count);
}

void merge_give_keys(cJSON *record)
{
    unsigned count = 0;
    cJSON *window = NULL;
    cJSON_ArrayForEach (window, windows_of(record))
        give_keys(window, true, &count);
}

bool merge_same_text(const cJSON *a, const cJSON *b)
{
    char *one = a ? cJSON_PrintUnformatted(a) : NULL;
    char *other = b ? cJSON_PrintUnformatted(b) : NULL;
    const bool same = text_equals(one, other);
    free(one);
    free(other);
    return same;
}

static cJSON *without_focus(cJSON *object)
{
    if (cJSON_IsObject(object)) {
        cJSON_DeleteItemFromObject(object, "visit");
        cJSON_DeleteItemFromObject(object, "zoomed");
    }
    cJSON *child = NULL;
    cJSON_ArrayForEach (child, object)
        without_focus(child);
    return object;
}

bool merge_same_shape(const cJSON *a, const cJSON *b)
{
    cJSON *one = without_focus(cJSON_Duplicate(a, true));
    cJSON *other = without_focus(cJSON_Duplicate(b, true));
    const bool same = merge_same_text(one, other);
    cJSON_Delete(one);
    cJSON_Delete(other);
    return same;
}

static struct map *index_windows(const cJSON *record)
{
    struct map *index = map_new();
    cJSON *window = NULL;
    cJSON_ArrayForEach (window, windows_of(record))
        map_put_text(index, key_of(window), window);
    return index;
}

static void index_panes(const cJSON *tiles, struct map *index)
{
    cJSON *tile = NULL;
    cJSON_ArrayForEach (tile, tiles) {
        if (tiles_of(tile))
            index_panes(tiles_of(tile), index);
        else
            map_put_text(index, key_of(tile), tile);
    }
}

static void rescue_panes(const cJSON *tiles, const struct map *known, cJSON *windows)
{
    const cJSON *tile = NULL;
    cJSON_ArrayForEach (tile, tiles) {
        rescue_panes(tiles_of(tile), known, windows);
        if (tiles_of(tile) || !*key_of(tile) || map_get_text(known, key_of(tile)))
            continue;
        cJSON *window = mem_require(cJSON_CreateObject());
        cJSON_AddStringToObject(window, "key", key_of(tile));
        cJSON_AddItemToArray(cJSON_AddArrayToObject(window, "tiles"), copy_of(tile));
        cJSON_AddItemToArray(windows, window);
    }
}

cJSON *merge_records(const cJSON *base, const cJSON *ours, const cJSON *theirs)
{
    struct map *in_base = index_windows(base);
    struct map *in_ours = index_windows(ours);
    struct map *in_theirs = index_windows(theirs);
    cJSON *windows = mem_require(cJSON_CreateArray());
    const cJSON *window = NULL;
    cJSON_ArrayForEach (window, windows_of(ours)) {
        const cJSON *other = map_get_text(in_theirs, key_of(window));
        const bool is_ours = !merge_same_shape(window, map_get_text(in_base, key_of(window))) ||
                             merge_same_shape(window, other);
        if (is_ours || other)
            cJSON_AddItemToArray(windows, copy_of(is_ours ? window : other));
    }
    cJSON_ArrayForEach (window, windows_of(theirs)) {
        if (!map_get_text(in_base, key_of(window)) && !map_get_text(in_ours, key_of(window)))
            cJSON_AddItemToArray(windows, copy_of(window));
    }
    struct map *known = map_new();
    index_panes(windows_of(base), known);
    index_panes(windows, known);
    rescue_panes(windows_of(theirs), known, windows);
    map_free(known, NULL);
    map_free(in_theirs, NULL);
    map_free(in_ours, NULL);
    map_free(in_base, NULL);
    cJSON *merged = copy_of(ours);
    cJSON_ReplaceItemInObject(merged, "windows", windows);
    return merged;
}
