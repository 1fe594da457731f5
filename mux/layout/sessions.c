#include "mux/layout/sessions.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_FILE "layout.json"
#define FILE_START "session-"
#define FILE_END ".json"

enum { FILE_MAX = 1024 * 1024 };

int sessions_check_name(const char *name, struct error *error)
{
    const size_t length = strlen(name);
    if (length == 0 || length > SESSION_NAME_MAX || !text_is_printable(name, length) ||
        strpbrk(name, ":/"))
        return error_set(error, EINVAL,
                         "a session's name is 1 to %d bytes of text without a colon or slash",
                         SESSION_NAME_MAX);
    return 0;
}

char *sessions_path(const char *name)
{
    char *file = text_equals(name, SESSION_DEFAULT)
                     ? mem_string("screen/" DEFAULT_FILE)
                     : mem_format("screen/" FILE_START "%s" FILE_END, name);
    char *path = places_path(PLACE_STATE, file);
    free(file);
    return path;
}

cJSON *sessions_empty_record(void)
{
    cJSON *record = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(record, "version", SESSION_VERSION);
    cJSON_AddArrayToObject(record, "windows");
    return record;
}

enum session_state sessions_read(const char *name, cJSON **record)
{
    char *path = sessions_path(name);
    struct buf text = {0};
    const bool exists = file_read(path, FILE_MAX, &text, NULL) != -ENOENT;
    *record = cJSON_Parse(buf_text(&text));
    buf_free(&text);
    free(path);
    const double version = cJSON_GetNumberValue(cJSON_GetObjectItem(*record, "version"));
    if (version == SESSION_VERSION)
        return SESSION_READ;
    cJSON_Delete(*record);
    *record = NULL;
    if (version > SESSION_VERSION)
        return SESSION_NEWER;
    return exists ? SESSION_DAMAGED : SESSION_MISSING;
}

int sessions_write(const char *name, const cJSON *record, struct error *error)
{
    char *path = sessions_path(name);
    char *draft = mem_format("%s.%d", path, getpid());
    char *text = mem_require(cJSON_PrintUnformatted(record));
    int fd = -1;
    int result = file_open_private(draft, O_TRUNC, &fd, error);
    if (result == 0)
        result = file_write_all(fd, text, strlen(text), error);
    if (result == 0 && rename(draft, path) < 0)
        result = error_errno(error, "cannot replace %s", path);
    if (result < 0)
        unlink(draft);
    file_close(&fd);
    free(text);
    free(draft);
    free(path);
    return result;
}

bool sessions_exists(const char *name)
{
    cJSON *record = NULL;
    const bool exists = sessions_check_name(name, NULL) == 0 &&
                        (sessions_read(name, &record) == SESSION_NEWER ||
                         cJSON_GetArraySize(cJSON_GetObjectItem(record, "windows")) > 0);
    cJSON_Delete(record);
    return exists;
}

static char *name_of(const char *file)
{
    if (text_equals(file, DEFAULT_FILE))
        return mem_string(SESSION_DEFAULT);
    if (!text_starts_with(file, FILE_START) || !text_ends_with(file, FILE_END))
        return NULL;
    return mem_copy(file + strlen(FILE_START), strlen(file) - strlen(FILE_START FILE_END));
}

void sessions_list(struct strings *names)
{
    char *directory = places_path(PLACE_STATE, "screen");
    struct strings entries = {0};
    file_list(directory, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++) {
        char *name = name_of(entries.items[i]);
        if (name && !strings_contain(names, name) && sessions_exists(name))
            strings_add(names, name);
        free(name);
    }
    strings_free(&entries);
    free(directory);
    strings_sort(names);
}

char *sessions_latest(const char *except)
{
    struct strings names = {0};
    const char *latest = NULL;
    double latest_time = 0;
    sessions_list(&names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = sessions_path(names.items[i]);
        struct stat status = {0};
        stat(path, &status);
        const double time = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
        if (time > latest_time && !text_equals(names.items[i], except)) {
            latest = names.items[i];
            latest_time = time;
        }
        free(path);
    }
    char *name = mem_string(latest);
    strings_free(&names);
    return name;
}
