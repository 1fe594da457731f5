#include "local/api/paths.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>
#include <strings.h>

enum { LARGEST_MODE = 07777, NO_MODE = -1 };

struct path_order {
    enum control_order order;
    const char *path;
    bool parents;
    bool recursive;
    int64_t mode;
};

struct upload {
    int fd;
    const struct buf *body;
    int result;
};

static bool query_flag(const struct call *call, const char *name)
{
    const char *value = request_query(call->request, name);
    return text_equals_any_case(value, "true");
}

static struct path_order order_from_query(const struct call *call, enum control_order order)
{
    return (struct path_order){
        .order = order,
        .path = request_query(call->request, "path"),
        .parents = query_flag(call, "createDirs"),
        .recursive = query_flag(call, "recursive"),
        .mode = NO_MODE,
    };
}

static void refuse(const struct call *call, int code)
{
    if (code == ENOENT || code == ENOTDIR)
        request_refuse(call->request, 404, "FileNotFound", strerror(code));
    else if (code == EEXIST)
        request_refuse(call->request, 409, "FileAlreadyExists", strerror(code));
    else
        request_refuse(call->request, 400, "FileOperationFailed",
                       code == ENXIO ? "Not a regular file" : strerror(code));
}

/* Sets the answer for what the order did, and takes over its descriptor. */
typedef void conclusion(struct task *task, const struct call *call, int fd);

static int carry_out(struct task *task, const struct call *call, struct path_order order,
                     conclusion *conclude, struct error *error)
{
    if (!order.path || order.path[0] != '/')
        return error_set(error, EINVAL, "the path must be absolute");
    if (order.mode < NO_MODE || order.mode > LARGEST_MODE)
        return error_set(error, EINVAL, "the mode must be a decimal number up to %d", LARGEST_MODE);
    cJSON *arguments = cJSON_CreateObject();
    cJSON_AddStringToObject(arguments, "path", order.path);
    cJSON_AddBoolToObject(arguments, "parents", order.parents);
    cJSON_AddBoolToObject(arguments, "recursive", order.recursive);
    if (order.mode != NO_MODE)
        cJSON_AddNumberToObject(arguments, "mode", (double)order.mode);
    struct control_message answer;
    const int result =
        jail_order(task, sandbox_jail(call->sandbox), order.order, arguments, &answer, NULL);
    if (result == -ECONNRESET)
        return error_set(error, result, "the sandbox's init does not answer");
    if (result < 0)
        refuse(call, -result);
    else
        conclude(task, call, answer.fd_count > 0 ? answer.fds[0] : -1);
    return 0;
}

static void send_content(struct task *task, const struct call *call, int fd)
{
    (void)task;
    request_answer_file(call->request, fd, "application/octet-stream");
}

static void send_document(struct task *task, const struct call *call, int fd)
{
    (void)task;
    request_answer_file(call->request, fd, "application/json");
}

static cJSON *success(void)
{
    cJSON *outcome = cJSON_CreateObject();
    cJSON_AddTrueToObject(outcome, "success");
    return outcome;
}

static void send_success(struct task *task, const struct call *call, int fd)
{
    (void)task, (void)fd;
    request_answer_json(call->request, STATUS_OK, success());
}

static void write_body(void *argument)
{
    struct upload *upload = argument;
    upload->result = file_write_all(upload->fd, upload->body->data, upload->body->length, NULL);
    file_close(&upload->fd);
}

static void fill_file(struct task *task, const struct call *call, int fd)
{
    struct upload upload = {.fd = fd, .body = &call->request->body};
    task_offload(task, write_body, &upload);
    if (upload.result < 0) {
        refuse(call, -upload.result);
        return;
    }
    cJSON *outcome = success();
    cJSON_AddNumberToObject(outcome, "bytesWritten", (double)upload.body->length);
    request_answer_json(call->request, STATUS_OK, outcome);
}

int paths_read(struct task *task, const struct call *call, struct error *error)
{
    return carry_out(task, call, order_from_query(call, CONTROL_READ), send_content, error);
}

int paths_write(struct task *task, const struct call *call, struct error *error)
{
    struct path_order order = order_from_query(call, CONTROL_WRITE);
    const char *mode = request_query(call->request, "mode");
    if (mode && *mode && units_parse_count(mode, 0, LARGEST_MODE, &order.mode, error) < 0)
        return error_prefix(error, -EINVAL, "mode");
    return carry_out(task, call, order, fill_file, error);
}

int paths_delete(struct task *task, const struct call *call, struct error *error)
{
    return carry_out(task, call, order_from_query(call, CONTROL_DELETE), send_success, error);
}

int paths_list(struct task *task, const struct call *call, struct error *error)
{
    return carry_out(task, call, order_from_query(call, CONTROL_LIST), send_document, error);
}

int paths_stat(struct task *task, const struct call *call, struct error *error)
{
    return carry_out(task, call, order_from_query(call, CONTROL_STAT), send_document, error);
}

int paths_mkdir(struct task *task, const struct call *call, struct error *error)
{
    const struct path_order order = {
        .order = CONTROL_MKDIR,
        .path = json_text(call->body, "path"),
        .parents = json_flag(call->body, "createParents"),
        .mode = json_integer(call->body, "mode", NO_MODE),
    };
    return carry_out(task, call, order, send_success, error);
}
