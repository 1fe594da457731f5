#include "client/sandbox/pins.h"

#include "client/sandbox/record.h"

int pins_load(const struct sandbox *sandbox, struct strings *paths, struct error *error)
{
    cJSON *record = NULL;
    const int result = record_load(sandbox, &record, error);
    const cJSON *pins = json_get(record, "pinned"), *path = NULL;
    cJSON_ArrayForEach (path, pins)
        if (cJSON_IsString(path))
            strings_add(paths, path->valuestring);
    cJSON_Delete(record);
    return result;
}

int pins_store(struct task *task, const struct sandbox *sandbox, const struct strings *paths,
               struct error *error)
{
    cJSON *pins = paths->count > 0 ? mem_require(cJSON_CreateArray()) : NULL;
    for (size_t i = 0; i < paths->count; i++)
        cJSON_AddItemToArray(pins, cJSON_CreateString(paths->items[i]));
    return record_set(task, sandbox, "pinned", pins, error);
}
