#include "client/sandbox/record.h"

#include "client/sandbox/state.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/task/lock.h"

#include <unistd.h>

enum { RECORD_VERSION = 1, LOCK_MS = 10000 };

static char *path_of(const struct sandbox *sandbox, const char *name)
{
    char *directory = sandbox_directory_path(sandbox, PLACE_STATE);
    char *path = path_join(directory, name);
    free(directory);
    return path;
}

int record_load(const struct sandbox *sandbox, cJSON **record, struct error *error)
{
    char *path = path_of(sandbox, "record.json");
    const int result = json_load(path, RECORD_VERSION, record, error);
    free(path);
    if (result != -ENOENT)
        return result;
    *record = cJSON_CreateObject();
    return 0;
}

int record_set(struct task *task, const struct sandbox *sandbox, const char *key, cJSON *value,
               struct error *error)
{
    char *path = path_of(sandbox, "record.json");
    char *lock = path_of(sandbox, "record.lock");
    char *directory = NULL;
    cJSON *record = NULL;
    int fd = -1;
    int result = sandbox_directory(sandbox, PLACE_STATE, &directory, error);
    if (result == 0)
        result = lock_acquire(task, lock, clock_ms() + LOCK_MS, &fd, error);
    if (result == 0)
        result = record_load(sandbox, &record, error);
    if (result == 0) {
        json_set(record, key, value);
        result = json_store(path, RECORD_VERSION, record, error);
    } else {
        cJSON_Delete(value);
    }
    cJSON_Delete(record);
    file_close(&fd);
    free(directory);
    free(lock);
    free(path);
    return result;
}

/* The directory stays if it holds more, such as a journal with unsent writes. */
void record_forget(const struct sandbox *sandbox)
{
    static const char *const names[] = {"record.json", "record.lock", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = path_of(sandbox, names[i]);
        (*names[i] ? unlink : rmdir)(path);
        free(path);
    }
}
