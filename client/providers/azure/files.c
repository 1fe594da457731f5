#include "client/providers/azure/files.h"

#include "client/providers/azure/entries.h"
#include "client/providers/azure/settings.h"
#include "client/providers/azure/stream.h"
#include "client/rest/call.h"
#include "core/base/text.h"

#include <string.h>

static int call_for_path(struct task *task, struct sandbox *sandbox, const struct access *access,
                         const char *route, const char *path, const char *options,
                         struct call *call, struct error *error)
{
    struct buf target = {0};
    buf_printf(&target, "/files%s?path=", route);
    text_append_url_part(&target, path);
    buf_append_text(&target, options);
    call->path = buf_text(&target);
    call->repeatable = true;
    const int result = call_sandbox(task, sandbox, access, call, error);
    buf_free(&target);
    if (result == -ENOENT)
        return error_set(error, result, "%s has no %s", sandbox_title(sandbox), path);
    return result;
}

static int read_file(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const char *path, struct body_sink *sink, struct error *error)
{
    struct call call = {.method = "GET", .sink = sink};
    return call_for_path(task, sandbox, access, "", path, "", &call, error);
}

static int upload(struct task *task, struct sandbox *sandbox, const struct access *access,
                  const char *path, const struct body_source *source, uint32_t mode,
                  struct error *error)
{
    struct call call = {
        .method = azure_is_old_dialect(sandbox_provider(sandbox)) ? "PUT" : "POST",
        .source = source,
        .wants_json = true,
        .is_private = true,
    };
    char *options = mem_format("&createDirs=true&mode=%u", mode & 0777); /* read as decimal */
    int result = call_for_path(task, sandbox, access, "", path, options, &call, error);
    if (result == 0 &&
        json_integer(call.reply, "bytesWritten", (int64_t)source->size) != (int64_t)source->size)
        result = error_set(error, ENOSPC, "%s stored only part of %s: is its disk full?",
                           sandbox_title(sandbox), path);
    cJSON_Delete(call.reply);
    free(options);
    return result;
}

static int list(struct task *task, struct sandbox *sandbox, const struct access *access,
                const char *path, struct endpoints_listing *listing, struct error *error)
{
    struct call call = {.method = "GET", .wants_json = true};
    int result = call_for_path(task, sandbox, access, "/list", path, "", &call, error);
    if (result == 0 && (result = entries_parse_listing(call.reply, listing, error)) < 0)
        result = error_prefix(error, result, "%s: cannot list %s", sandbox_title(sandbox), path);
    cJSON_Delete(call.reply);
    return result;
}

static int describe(struct task *task, struct sandbox *sandbox, const struct access *access,
                    const char *path, struct endpoints_entry *entry, struct error *error)
{
    struct call call = {.method = "GET", .wants_json = true};
    int result = call_for_path(task, sandbox, access, "/stat", path, "", &call, error);
    if (result == 0 && (result = entries_parse(call.reply, entry, error)) < 0)
        result = error_prefix(error, result, "%s: cannot look at %s", sandbox_title(sandbox), path);
    cJSON_Delete(call.reply);
    return result;
}

static bool is_directory(struct task *task, struct sandbox *sandbox, const struct access *access,
                         const char *path)
{
    struct endpoints_entry entry;
    const bool found = endpoints_stat(task, sandbox, access, path, &entry, NULL) == 0 &&
                       entry.type == ENDPOINTS_DIRECTORY;
    endpoints_entry_free(&entry);
    return found;
}

static int make_directory(struct task *task, struct sandbox *sandbox, const struct access *access,
                          const char *path, uint32_t mode, struct error *error)
{
    if (!text_is_utf8(path, strlen(path)))
        return error_set(error, EILSEQ, "the service makes no directory whose name is not UTF-8");
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "path", path);
    cJSON_AddTrueToObject(body, "createParents");
    cJSON_AddNumberToObject(body, "mode", mode & 0777);
    struct call call = {.method = "POST", .path = "/files/mkdir", .json = body, .repeatable = true};
    const int result = call_sandbox(task, sandbox, access, &call, error);
    cJSON_Delete(call.reply);
    cJSON_Delete(body);
    /* How the service answers for a directory that exists is not published. */
    const bool may_exist = result < 0 && (!sandbox_is_trouble(result) || call.status == 500);
    return may_exist && is_directory(task, sandbox, access, path) ? 0 : result;
}

static int remove_file(struct task *task, struct sandbox *sandbox, const struct access *access,
                       const char *path, struct error *error)
{
    struct call call = {.method = "DELETE"};
    const int result =
        call_for_path(task, sandbox, access, "", path, "&recursive=false", &call, error);
    cJSON_Delete(call.reply);
    return result == -ENOENT ? 0 : result;
}

const struct kind_endpoints azure_endpoints = {
    .read = read_file,
    .upload = upload,
    .list = list,
    .stat = describe,
    .mkdir = make_directory,
    .remove = remove_file,
    .open_stream = azure_open_stream,
};
