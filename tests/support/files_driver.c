/*
 * Calls client/files/files.h for the tests: files_driver SANDBOX. Each line of input is a request
 * in JSON, which runs beside the others and is answered by a line. See files_client.py.
 */
#include "client/client.h"
#include "client/files/files.h"
#include "client/sandbox/directory.h"
#include "core/files/digest.h"
#include "core/task/io.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct access waking = {ACCESS_WAKES, "a test"};

struct driver {
    struct files *files;
    struct files_lock *lock;
};

struct request {
    struct driver *driver;
    cJSON *json;
    struct task *task;
};

static const char *text_of(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
}

/* Numbers travel as text, since a double cannot hold a stamp. */
static uint64_t number_of(const cJSON *object, const char *name)
{
    const char *text = text_of(object, name);
    return text ? strtoull(text, NULL, 10) : 0;
}

static void add_number(cJSON *object, const char *name, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    cJSON_AddRawToObject(object, name, text);
}

static struct file_operation read_operation(const cJSON *json)
{
    const char *seen = text_of(json, "seen");
    struct file_expectation expected =
        seen ? digest_expectation(seen, strlen(seen)) : (struct file_expectation){0};
    expected.kind = (enum file_expect)number_of(json, "expect");
    expected.ours = number_of(json, "ours");
    expected.has_mode = text_of(json, "seen_mode") != NULL;
    expected.mode = (uint32_t)number_of(json, "seen_mode");
    expected.stamp = number_of(json, "stamp");
    return (struct file_operation){
        .number = number_of(json, "number"),
        .kind = (enum file_operation_kind)number_of(json, "kind"),
        .manner = (enum file_manner)number_of(json, "manner"),
        .path = text_of(json, "path"),
        .other = text_of(json, "other"),
        .predecessor = text_of(json, "predecessor"),
        .mode = (uint32_t)number_of(json, "mode"),
        .mtime = (int64_t)number_of(json, "mtime"),
        .expected = expected,
        .body = text_of(json, "body"),
        .size = number_of(json, "size"),
    };
}

static void note_progress(void *context, uint64_t bytes)
{
    const struct request *request = context;
    const uint64_t most = number_of(request->json, "cancel_after");
    if (most != 0 && bytes >= most)
        task_cancel(request->task);
}

static int apply(struct task *task, struct request *request, cJSON *reply, struct error *error)
{
    const cJSON *given = cJSON_GetObjectItem(request->json, "operations");
    struct file_operation *operations = mem_alloc(FILES_BATCH_MAX, sizeof *operations);
    struct files_batch batch = {
        .journal = number_of(request->json, "journal"),
        .floor = number_of(request->json, "floor"),
        .operations = operations,
        .progress = {note_progress, request},
        .results = mem_alloc(FILES_BATCH_MAX, sizeof *batch.results),
    };
    for (const cJSON *item = given->child; item; item = item->next)
        operations[batch.count++] = read_operation(item);
    const int result = files_apply(task, request->driver->files, &waking, &batch, error);
    cJSON *results = cJSON_AddArrayToObject(reply, "results");
    for (size_t i = 0; result == 0 && i < batch.tried; i++) {
        cJSON *one = cJSON_CreateObject();
        add_number(one, "refusal", (uint64_t)batch.results[i].refusal);
        add_number(one, "kept", batch.results[i].kept);
        add_number(one, "stamp_before", batch.results[i].stamp_before);
        add_number(one, "stamp", batch.results[i].entry.stamp);
        add_number(one, "mode", batch.results[i].entry.mode);
        cJSON_AddItemToArray(results, one);
    }
    free(batch.results);
    free(operations);
    return result;
}

/* Gives up the lock that is held, and takes one on "lock" unless that is empty. */
static int relock(struct task *task, const struct request *request, cJSON *reply,
                  struct error *error)
{
    struct driver *driver = request->driver;
    const char *path = text_of(request->json, "lock");
    struct file_entry entry = {0};
    int refusal = 0;
    files_unlock(driver->lock);
    driver->lock = NULL;
    const int result = *path ? files_lock(task, driver->files, &waking, path, &driver->lock, &entry,
                                          &refusal, error)
                             : 0;
    add_number(reply, "refusal", (uint64_t)refusal);
    add_number(reply, "stamp", entry.stamp);
    return result;
}

static void serve(struct task *task, void *argument)
{
    struct request *request = argument;
    request->task = task;
    cJSON *reply = cJSON_CreateObject();
    struct error error = {0};
    const int result = text_of(request->json, "lock") ? relock(task, request, reply, &error)
                                                      : apply(task, request, reply, &error);
    add_number(reply, "failure", (uint64_t)-result);
    cJSON_AddStringToObject(reply, "message", error.text);
    char *line = cJSON_PrintUnformatted(reply);
    puts(line);
    fflush(stdout);
    free(line);
    cJSON_Delete(reply);
    cJSON_Delete(request->json);
    free(request);
}

static void serve_all(struct task *task, struct driver *driver)
{
    struct task_group *tasks = task_group_new(task_loop(task));
    struct io *input = io_borrow(task_loop(task), STDIN_FILENO);
    struct buf unread = {0};
    while (io_read(task, input, &unread, 1 << 16, CLOCK_NEVER, NULL) == 0) {
        for (const char *end = NULL; (end = strchr(buf_text(&unread), '\n'));) {
            const struct request request = {driver, cJSON_Parse(buf_text(&unread)), NULL};
            task_group_spawn(tasks, serve, mem_copy(&request, sizeof request));
            buf_consume(&unread, (size_t)(end - buf_text(&unread)) + 1);
        }
    }
    buf_free(&unread);
    io_close(input);
    task_group_close(task, tasks);
}

static int run(struct task *task, void *name)
{
    struct client *client = NULL;
    struct sandbox *sandbox = NULL;
    struct error error = {0};
    int result = client_open(task_loop(task), &client, &error);
    if (result == 0)
        result = directory_find(task, client, name, &sandbox, &error);
    if (result == 0) {
        struct driver driver = {.files = files_open(sandbox, true, NULL)};
        serve_all(task, &driver);
        files_unlock(driver.lock);
        files_close(task, driver.files);
    } else {
        fprintf(stderr, "%s\n", error.text);
    }
    client_close(task, client);
    return result < 0;
}

int main(int count, char **arguments)
{
    signal(SIGPIPE, SIG_IGN);
    return count == 2 ? task_main(run, arguments[1]) : 2;
}
