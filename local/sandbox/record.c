#include "local/sandbox/record.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "local/sandbox/spec.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { RECORD_VERSION = 1, RECORD_LIMIT = 128 * 1024 * 1024 };

#define RECORD_NAME "sandbox.json"

cJSON *record_new(const cJSON *body)
{
    static const char *const kept[] = {"sourcesRef", "labels", "environment", "lifecycle",
                                       "egressPolicy"};
    cJSON *record = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(record, "version", RECORD_VERSION);
    record_add_time(record, "createdAt", clock_wall_ms());
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_set_copy(record, kept[i], json_member(body, kept[i]));
    if (!json_member(record, "lifecycle"))
        cJSON_AddItemToObject(record, "lifecycle", spec_default_lifecycle());
    return record;
}

static int check(const cJSON *record, const char *path, struct error *error)
{
    const int version = json_integer(record, "version", 0);
    if (version > RECORD_VERSION)
        return error_set(error, EPROTO, "%s was written by a newer easel: upgrade this one", path);
    if (version < 1 || spec_check_create(record, NULL) < 0)
        return error_set(error, EINVAL, "%s is damaged", path);
    return 0;
}

int record_load(const char *folder, cJSON **record, struct error *error)
{
    char *path = path_join(folder, RECORD_NAME);
    struct buf text = {0};
    int result = file_read(path, RECORD_LIMIT, &text, error);
    cJSON *parsed = result == 0 ? cJSON_Parse(buf_text(&text)) : NULL;
    if (result == 0)
        result = check(parsed, path, error);
    if (result == 0)
        *record = parsed;
    else
        cJSON_Delete(parsed);
    buf_free(&text);
    free(path);
    return result;
}

int record_save(const char *folder, const cJSON *record, struct error *error)
{
    char *path = path_join(folder, RECORD_NAME);
    char *text = mem_require(cJSON_Print(record));
    const int result = file_replace(path, text, strlen(text), error);
    free(text);
    free(path);
    return result;
}

void record_add_time(cJSON *object, const char *name, int64_t wall_ms)
{
    const time_t seconds = wall_ms / 1000;
    struct tm parts;
    char text[64];
    const size_t length = strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(text + length, sizeof text - length, ".%03d+00:00", (int)(wall_ms % 1000));
    cJSON_AddStringToObject(object, name, text);
}
