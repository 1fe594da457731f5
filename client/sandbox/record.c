#include "client/sandbox/record.h"

#include "client/sandbox/internal.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/task/lock.h"

#include <fcntl.h>
#include <stdio.h>

#define RECORD_FILE "record.json"
#define CHANGE_LOCK "record.lock"
#define RESERVATION_LOCK "reservation.lock"

enum { RECORD_VERSION = 1, LOCK_MS = 10000 };

static char *name_of(const struct sandbox *sandbox, const char *file)
{
    return mem_format("records/%s/%s%s%s", provider_place(sandbox->provider), sandbox_id(sandbox),
                      *file ? "/" : "", file);
}

static char *path_of(const struct sandbox *sandbox, const char *file)
{
    char *name = name_of(sandbox, file);
    char *path = places_path(PLACE_STATE, name);
    free(name);
    return path;
}

/* Release 0.1 kept records by the provider's name. */
static char *path_by_name(const struct sandbox *sandbox, const char *file)
{
    char *directory = sandbox_directory_path(sandbox, PLACE_STATE);
    char *path = path_join(directory, file);
    free(directory);
    return path;
}

static int make_folder(const struct sandbox *sandbox, struct error *error)
{
    char *name = name_of(sandbox, "");
    char *path = NULL;
    const int result = places_directory(PLACE_STATE, name, &path, error);
    free(path);
    free(name);
    return result;
}

static int load_or_none(const char *path, cJSON **record, struct error *error)
{
    const int result = json_load(path, RECORD_VERSION, record, error);
    return result == -ENOENT ? 0 : result;
}

/* Where there are both, an older easel has written since the move, and so has the last word. */
static void overlay(cJSON *record, const cJSON *later)
{
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, later)
        json_set(record, member->string, cJSON_Duplicate(member, true));
}

/* A record that is kept by name adopts the provider's present address. */
int record_load(const struct sandbox *sandbox, cJSON **record, struct error *error)
{
    char *path = path_of(sandbox, RECORD_FILE);
    char *old_path = path_by_name(sandbox, RECORD_FILE);
    cJSON *old = NULL;
    *record = NULL;
    int result = load_or_none(old_path, &old, error);
    if (result == 0)
        result = load_or_none(path, record, error);
    if (result == 0 && old && !*record && make_folder(sandbox, NULL) == 0)
        renameat2(AT_FDCWD, old_path, AT_FDCWD, path, RENAME_NOREPLACE);
    if (result == 0) {
        *record = *record ? *record : mem_require(cJSON_CreateObject());
        overlay(*record, old);
    }
    cJSON_Delete(old);
    free(old_path);
    free(path);
    return result;
}

static int lock(struct task *task, const struct sandbox *sandbox, const char *file,
                int64_t deadline, int *fd, struct error *error)
{
    char *path = path_of(sandbox, file);
    int result = make_folder(sandbox, error);
    if (result == 0)
        result = lock_acquire(task, path, deadline, fd, error);
    free(path);
    return result;
}

/* Takes over `path`. */
static void discard(char *path)
{
    remove(path);
    free(path);
}

int record_set(struct task *task, const struct sandbox *sandbox, const char *key, cJSON *value,
               struct error *error)
{
    char *path = path_of(sandbox, RECORD_FILE);
    cJSON *record = NULL;
    int fd = -1;
    int result = lock(task, sandbox, CHANGE_LOCK, clock_ms() + LOCK_MS, &fd, error);
    if (result == 0)
        result = record_load(sandbox, &record, error);
    if (result == 0) {
        json_set(record, key, value);
        result = json_store(path, RECORD_VERSION, record, error);
    } else {
        cJSON_Delete(value);
    }
    if (result == 0)
        discard(path_by_name(sandbox, RECORD_FILE));
    cJSON_Delete(record);
    file_close(&fd);
    free(path);
    return result;
}

int record_reserve(struct task *task, const struct sandbox *sandbox, int64_t deadline, int *fd,
                   struct error *error)
{
    return lock(task, sandbox, RESERVATION_LOCK, deadline, fd, error);
}

/* A folder stays if it holds more. */
void record_forget(const struct sandbox *sandbox)
{
    static const char *const files[] = {RECORD_FILE, CHANGE_LOCK, RESERVATION_LOCK, ""};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        discard(path_of(sandbox, files[i]));
        discard(path_by_name(sandbox, files[i]));
    }
}
