#include "client/providers/azure/entries.h"

#include "core/base/path.h"

#include <string.h>

int entries_parse(const cJSON *info, struct endpoints_entry *entry, struct error *error)
{
    *entry = (struct endpoints_entry){0};
    const int64_t size = json_integer(info, "size", -1);
    const char *target = json_text(info, "symlinkTarget");
    if (size < 0 || (target && strlen(target) > PATH_LENGTH_LIMIT))
        return error_set(error, EPROTO, "the service's description of a file makes no sense");
    if (json_is_true(info, "isSymlink"))
        entry->type = ENDPOINTS_SYMLINK;
    else if (json_is_true(info, "isDir"))
        entry->type = ENDPOINTS_DIRECTORY;
    entry->target =
        entry->type == ENDPOINTS_SYMLINK && target && *target ? mem_string(target) : NULL;
    entry->size = (uint64_t)size;
    entry->mode =
        (uint32_t)json_integer(info, "mode", entry->type == ENDPOINTS_FILE ? 0644 : 0755) & 0777;
    /* Bounded, so that callers can count it in nanoseconds. */
    const int64_t most = INT64_MAX / 1000000000 - 1;
    const int64_t modified = json_integer(info, "modifiedTime", 0);
    entry->modified = LARGER(SMALLER(modified, most), -most);
    return 0;
}

static int add_entry(const cJSON *info, struct endpoints_listing *listing, struct error *error)
{
    const char *name = json_text(info, "name");
    if (!name || path_check_name(name, strlen(name), NULL) < 0)
        return error_set(error, EPROTO, "the service listed a name that is not one path component");
    const int result = entries_parse(info, &listing->entries[listing->count], error);
    if (result == 0)
        listing->entries[listing->count++].name = mem_string(name);
    return result;
}

int entries_parse_listing(const cJSON *reply, struct endpoints_listing *listing,
                          struct error *error)
{
    *listing = (struct endpoints_listing){0};
    const cJSON *entries = json_get(reply, "entries");
    if (!cJSON_IsArray(entries))
        return error_set(error, EPROTO, "the service's reply has no entries");
    listing->entries =
        mem_alloc((size_t)cJSON_GetArraySize(entries), sizeof(struct endpoints_entry));
    int result = 0;
    for (const cJSON *info = entries->child; info && result == 0; info = info->next)
        result = add_entry(info, listing, error);
    if (result < 0)
        endpoints_listing_free(listing);
    return result;
}
