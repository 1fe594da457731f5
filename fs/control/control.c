#include "fs/control/control.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/unix_socket.h"
#include "core/task/lock.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { MESSAGE_LIMIT = 16 << 20, PIECE = 64 << 10 };

char *control_address(const char *point)
{
    char *folder = places_path(PLACE_RUNTIME, "mounts");
    char *address =
        mem_format("%s/%016" PRIx64, folder, (uint64_t)XXH3_64bits(point, strlen(point)));
    free(folder);
    return address;
}

bool control_is_running(const char *address)
{
    char *lock = mem_format("%s.lock", address);
    const bool held = lock_is_held(lock);
    free(lock);
    return held;
}

void control_find_all(struct strings *addresses)
{
    char *path = places_path(PLACE_RUNTIME, "mounts");
    struct strings names = {0};
    file_list(path, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        char *address =
            mem_format("%s/%.*s", path, (int)strcspn(names.items[i], "."), names.items[i]);
        if (text_ends_with(names.items[i], ".socket") && control_is_running(address))
            strings_add(addresses, address);
        free(address);
    }
    strings_free(&names);
    free(path);
    strings_sort(addresses);
}

int control_send(struct task *task, struct io *io, const cJSON *message, struct error *error)
{
    char *text = json_print(message);
    const size_t size = strlen(text) + 1;
    const int result = io_write(task, io, text, size, clock_ms() + CONTROL_TIMEOUT_MS, error);
    free(text);
    return result;
}

int control_receive(struct task *task, struct io *io, int64_t deadline, cJSON **message,
                    struct error *error)
{
    struct buf text = {0};
    int result = 0;
    while (result == 0 && text.length < MESSAGE_LIMIT &&
           (!text.length || text.data[text.length - 1]))
        result = io_read(task, io, &text, PIECE, deadline, error);
    if (result == 0 && !(*message = json_parse(buf_text(&text), text.length - 1)))
        result = error_set(error, EPROTO, "its answer makes no sense");
    buf_free(&text);
    return result;
}

cJSON *control_request(const char *name)
{
    cJSON *request = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(request, "version", CONTROL_VERSION);
    cJSON_AddStringToObject(request, "request", name);
    return request;
}

static int exchange(struct task *task, const char *address, const cJSON *request, int64_t deadline,
                    cJSON **reply, struct error *error)
{
    char *path = mem_format("%s.socket", address);
    int fd = -1;
    int result = unix_socket_connect(path, &fd, error);
    free(path);
    if (result < 0)
        return result;
    struct io *io = io_adopt(task_loop(task), fd);
    result = control_send(task, io, request, error);
    if (result == 0)
        result = control_receive(task, io, deadline, reply, error);
    io_close(io);
    return result;
}

int control_ask(struct task *task, const char *address, cJSON *request, int64_t deadline,
                cJSON **reply, struct error *error)
{
    cJSON *answer = NULL;
    int result = exchange(task, address, request, deadline, &answer, error);
    if (result < 0)
        result = error_prefix(error, result, "the mount does not answer");
    else if (json_text(answer, "error"))
        result = error_set(error, EIO, "%s", json_text(answer, "error"));
    if (result == 0 && reply)
        *reply = answer;
    else
        cJSON_Delete(answer);
    cJSON_Delete(request);
    return result;
}

static cJSON *gather_status(struct task *task, bool afresh, struct error *problem)
{
    cJSON *entries = mem_require(cJSON_CreateArray());
    struct strings addresses = {0};
    control_find_all(&addresses);
    for (size_t i = 0; i < addresses.count; i++) {
        cJSON *request = control_request("status"), *reply = NULL;
        cJSON_AddBoolToObject(request, "afresh", afresh);
        control_ask(task, addresses.items[i], request, clock_ms() + CONTROL_TIMEOUT_MS, &reply,
                    problem);
        cJSON *sandboxes = json_get(reply, "sandboxes");
        for (cJSON *entry; (entry = cJSON_DetachItemFromArray(sandboxes, 0));)
            cJSON_AddItemToArray(entries, entry);
        cJSON_Delete(reply);
    }
    strings_free(&addresses);
    return entries;
}

cJSON *control_status(struct task *task, struct error *problem)
{
    return gather_status(task, false, problem);
}

cJSON *control_status_afresh(struct task *task, struct error *problem)
{
    return gather_status(task, true, problem);
}

void control_tell_all(struct task *task, cJSON *request)
{
    struct strings addresses = {0};
    control_find_all(&addresses);
    for (size_t i = 0; i < addresses.count; i++)
        control_ask(task, addresses.items[i], mem_require(cJSON_Duplicate(request, true)),
                    clock_ms() + CONTROL_TIMEOUT_MS, NULL, NULL);
    strings_free(&addresses);
    cJSON_Delete(request);
}

void control_refresh(struct task *task, const struct provider *provider)
{
    cJSON *request = control_request("refresh");
    if (provider)
        cJSON_AddStringToObject(request, "provider", provider_name(provider));
    control_tell_all(task, request);
}
