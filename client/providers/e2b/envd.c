#include "client/providers/e2b/envd.h"

#include "client/net/http.h"
#include "client/providers/e2b/deadline.h"
#include "client/providers/e2b/settings.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/net/proxy.h"

#include <inttypes.h>
#include <string.h>

#define PORT "49983"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 2000,
    FAREWELL_MS = 1000,
    REPLY_LIMIT = 64 * 1024,
    DOMAIN_LIMIT = 253,
};

struct envd {
    struct sandbox *sandbox;
    char *base;
    char *proxy;
    struct strings headers;
    int64_t pid;
    bool has_ended;

    /* The Start call. */
    char *url;
    struct buf request;
    struct body_source source;
    struct http_stream *stream;
    struct buf input;

    /* The StreamInput call, once there is one. */
    char *feed_url;
    struct http_stream *feed;
    struct buf feed_start; /* its first message, until that has gone */
};

/* The process of a stream that broke. envd neither ends it nor closes its input. */
struct orphan {
    int64_t pid;
};

static void *open_orphan(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(struct orphan);
}

static struct orphan *orphan_of(struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {open_orphan, sandbox_part_free};
    return sandbox_part(sandbox, &kind);
}

static char *base_of(const struct sandbox *sandbox)
{
    const struct e2b_settings *settings = sandbox_settings(sandbox)->own;
    const char *domain = json_text(sandbox->report.own, "domain");
    domain = domain && text_is_word(domain, "-.", DOMAIN_LIMIT) ? domain : e2b_domain();
    if (settings->sandbox_endpoint)
        return mem_string(settings->sandbox_endpoint);
    if (text_equals(domain, "e2b.app") || text_equals(domain, "e2b.dev"))
        return mem_format("https://sandbox.%s", domain);
    return mem_format("https://" PORT "-%s.%s", sandbox_id(sandbox), domain);
}

/* Before 0.4 envd has no default user. */
static const char *user_of(const struct sandbox *sandbox, bool as_root)
{
    const char *version = json_text(sandbox->report.own, "envdVersion");
    if (as_root || sandbox_settings(sandbox)->user)
        return as_root ? "root" : sandbox_settings(sandbox)->user;
    return version && strverscmp(version, "0.4.0") < 0 ? "user" : NULL;
}

/* The API key is not among them: the sandbox can read what envd gets. */
static void add_headers(struct strings *headers, const struct sandbox *sandbox, bool as_root)
{
    const char *token = json_text(sandbox->report.own, "envdAccessToken");
    const char *user = user_of(sandbox, as_root);
    strings_add(headers, "Connect-Protocol-Version: 1");
    strings_add(headers, "E2b-Sandbox-Port: " PORT);
    strings_adopt(headers, mem_format("E2b-Sandbox-Id: %s", sandbox_id(sandbox)));
    if (e2b_is_token(token))
        strings_adopt(headers, mem_format("X-Access-Token: %s", token));
    if (user) {
        struct buf line = {0};
        char *login = mem_format("%s:", user);
        buf_append_text(&line, "Authorization: Basic ");
        base64_encode(&line, login, strlen(login));
        strings_adopt(headers, buf_take(&line));
        free(login);
    }
}

static struct http_request request_for(const struct envd *process, const char *url,
                                       const struct body_source *source, int64_t timeout_ms)
{
    return (struct http_request){
        .route = {url, NULL, sandbox_settings(process->sandbox)->ca_file, process->proxy,
                  timeout_ms},
        .method = "POST",
        .headers = process->headers.items,
        .source = source,
        .deadline = CLOCK_NEVER,
    };
}

/* `fields` follows the process's id in the request. */
static int call(struct task *task, const struct envd *process, const char *method, int64_t pid,
                const char *fields, int64_t timeout_ms, struct error *error)
{
    char *url = mem_format("%s/process.Process/%s", process->base, method);
    char *body =
        mem_format("{\"process\":{\"pid\":%" PRId64 "}%s%s}", pid, *fields ? "," : "", fields);
    const struct body_source source = {.bytes = body, .size = strlen(body)};
    struct buf answer = {0};
    struct body_sink sink = {.buf = &answer, .limit = REPLY_LIMIT};
    struct http_request request = request_for(process, url, &source, timeout_ms);
    request.content_type = "application/json";
    request.sink = &sink;
    struct http_reply reply;
    int result =
        http_send(task, client_multi(sandbox_client(process->sandbox)), &request, &reply, error);
    if (result == 0 && reply.status != 200)
        result =
            error_set(error, ECONNRESET, "envd, or the proxy before it, answered %d", reply.status);
    http_reply_free(&reply);
    buf_free(&answer);
    free(body);
    free(url);
    return result;
}

void envd_stream_input(struct envd *process)
{
    char *start = mem_format("{\"start\":{\"process\":{\"pid\":%" PRId64 "}}}", process->pid);
    events_pack(&process->feed_start, start);
    free(start);
    process->feed_url = mem_format("%s/process.Process/StreamInput", process->base);
    struct http_request request = request_for(process, process->feed_url, NULL, 0);
    request.content_type = "application/connect+json";
    process->feed = http_stream_open(client_multi(sandbox_client(process->sandbox)), &request);
}

static int feed(struct task *task, struct envd *process, const char *input, int64_t timeout_ms,
                struct error *error)
{
    struct buf messages = process->feed_start;
    process->feed_start = (struct buf){0};
    char *json = mem_format("{\"data\":{%s}}", input);
    events_pack(&messages, json);
    free(json);
    const int result = http_stream_write(task, process->feed, messages.data, messages.length,
                                         clock_ms() + timeout_ms, error);
    buf_free(&messages);
    return result;
}

void envd_end_stream(struct envd *process)
{
    http_stream_end_body(process->feed);
}

void envd_await_stream_end(struct task *task, struct envd *process)
{
    struct buf answer = {0};
    http_stream_read(task, process->feed, &answer, CLOCK_NEVER, NULL);
    buf_free(&answer);
}

int envd_send(struct task *task, struct envd *process, const void *bytes, size_t length,
              struct error *error)
{
    const int64_t timeout_ms = sandbox_settings(process->sandbox)->timeout_ms;
    struct buf input = {0};
    buf_append_text(&input, "\"input\":{\"stdin\":\"");
    base64_encode(&input, bytes, length);
    buf_append_text(&input, "\"}");
    const int result = process->feed ? feed(task, process, buf_text(&input), timeout_ms, error)
                                     : call(task, process, "SendInput", process->pid,
                                            buf_text(&input), timeout_ms, error);
    buf_free(&input);
    return result < 0 && result != -ECANCELED ? error_prefix(error, -ECONNRESET, "cannot send")
                                              : result;
}

static void kill_process(struct task *task, const struct envd *process, int64_t pid)
{
    call(task, process, "SendSignal", pid, "\"signal\":\"SIGNAL_SIGKILL\"", FAREWELL_MS, NULL);
}

static void open_stream(struct envd *process, const struct envd_start *start)
{
    const char *line = start->line;
    cJSON *message = cJSON_CreateObject();
    cJSON *program = cJSON_AddObjectToObject(message, "process");
    cJSON_AddStringToObject(program, "cmd", "/bin/sh");
    if (line)
        json_set(program, "args", cJSON_CreateStringArray((const char *[]){"-c", line}, 2));
    else
        cJSON_AddStringToObject(cJSON_AddObjectToObject(program, "envs"), SANDBOX_VARIABLE,
                                sandbox_id(process->sandbox));
    cJSON_AddBoolToObject(message, "stdin", start->takes_input);
    char *json = json_print(message);
    events_pack(&process->request, json);
    free(json);
    cJSON_Delete(message);
    process->url = mem_format("%s/process.Process/Start", process->base);
    process->source =
        (struct body_source){.bytes = process->request.data, .size = process->request.length};
    struct http_request request = request_for(process, process->url, &process->source, 0);
    request.content_type = "application/connect+json";
    process->stream = http_stream_open(client_multi(sandbox_client(process->sandbox)), &request);
}

static int explain_break(struct envd *process, int code, struct error *error)
{
    const int status = http_stream_reply(process->stream)->status;
    if (code == -ECANCELED || code == ROUTE_SILENT)
        return code;
    if (code == ROUTE_NOT_SENT || code == ROUTE_UNTRUSTED)
        return error_prefix(
            error, code,
            "cannot reach %s (check the network, the proxy, sandbox_endpoint and ca_file)",
            process->base);
    if (status == 401 || status == 403)
        return error_set(error, SANDBOX_NO_ENTRY,
                         "envd refused its token, or the user (%d): check the setting 'user'",
                         status);
    if (status >= 300)
        return error_set(error, ECONNRESET, "envd, or the proxy before it, answered %d", status);
    return error_set(error, ECONNRESET, "the stream from envd broke");
}

int envd_next(struct task *task, struct envd *process, int64_t deadline, struct event *event,
              struct buf *data, struct error *error)
{
    int result = 0;
    while ((result = events_take(&process->input, event, data, error)) == -EAGAIN) {
        result = http_stream_read(task, process->stream, &process->input, deadline, error);
        if (result < 0)
            return explain_break(process, result, error);
    }
    process->has_ended |= event->kind == EVENT_END;
    return result;
}

void envd_abandon(struct envd *process)
{
    http_stream_abandon(process->stream);
}

static int await_start(struct task *task, struct envd *process, struct error *error)
{
    const int64_t deadline = clock_ms() + sandbox_settings(process->sandbox)->timeout_ms;
    struct event event = {0};
    struct buf early = {0};
    int result = 0;
    while (result == 0 && event.kind == EVENT_OTHER && clock_ms() < deadline)
        result = envd_next(task, process, deadline, &event, &early, error);
    buf_free(&early);
    if (result == -EREMOTEIO)
        return error_prefix(error, -ENOTSUP, "cannot run a shell");
    if ((result == 0 && event.kind != EVENT_START) || result == -ENODATA)
        return error_set(error, EPROTO, "envd did not say that the process has started");
    process->pid = result == 0 ? event.number : 0;
    return result;
}

/* The look comes first: traffic to envd wakes a sandbox that was made with autoResume. */
static int enter(struct task *task, struct sandbox *sandbox, const struct access *access,
                 struct error *error)
{
    int result = gate_look(task, sandbox, error);
    if (result == 0)
        result = gate_pass(task, sandbox, access, error);
    if (result == 0)
        result = deadline_renew(task, sandbox, error);
    return result < 0 ? result : gate_pass(task, sandbox, access, error);
}

static int start_once(struct task *task, struct sandbox *sandbox, const struct envd_start *start,
                      struct envd **process, struct error *error)
{
    struct envd *own = MEM_NEW(struct envd);
    own->sandbox = sandbox;
    own->base = base_of(sandbox);
    own->proxy = proxy_for(own->base);
    add_headers(&own->headers, sandbox, start->as_root);
    const int64_t orphan = orphan_of(sandbox)->pid;
    orphan_of(sandbox)->pid = 0;
    if (orphan > 0)
        kill_process(task, own, orphan);
    open_stream(own, start);
    const int result = await_start(task, own, error);
    client_log(sandbox_client(sandbox), "POST %s: %s", own->url,
               result == 0 ? "started" : strerror(-result));
    if (result < 0)
        envd_close(task, own, false);
    else
        *process = own;
    return result;
}

/* The proxy answers 502 for a sandbox that has just been paused, or has only just resumed. */
int envd_start(struct task *task, struct sandbox *sandbox, const struct access *access,
               const struct envd_start *start, struct envd **process, struct error *error)
{
    int64_t deadline = CLOCK_NEVER;
    for (int64_t pause = FIRST_PAUSE_MS;; pause = SMALLER(pause * 2, LONGEST_PAUSE_MS)) {
        int result = enter(task, sandbox, access, error);
        if (result < 0)
            return result;
        deadline = SMALLER(deadline, clock_ms() + sandbox_settings(sandbox)->timeout_ms);
        result = start_once(task, sandbox, start, process, error);
        if (result == 0)
            return 0;
        if (result != -ECONNRESET || clock_ms() + pause >= deadline)
            return error_prefix(error, result == -ECONNRESET ? SANDBOX_UNREACHABLE : result, "%s",
                                sandbox_title(sandbox));
        if (task_sleep(task, pause) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

/* The end of its input reaches the guest, which has taken that over. envd has it from 0.5.2. */
static void end_process(struct task *task, const struct envd *process)
{
    task_shield(task);
    if (call(task, process, "CloseStdin", process->pid, "", FAREWELL_MS, NULL) == -ECONNRESET)
        kill_process(task, process, process->pid);
    task_unshield(task);
}

void envd_close(struct task *task, struct envd *process, bool is_reachable)
{
    if (!process)
        return;
    const bool runs = process->pid > 0 && !process->has_ended;
    if (runs && is_reachable)
        end_process(task, process);
    else if (runs)
        orphan_of(process->sandbox)->pid = process->pid;
    http_stream_close(process->feed);
    buf_free(&process->feed_start);
    free(process->feed_url);
    http_stream_close(process->stream);
    buf_free(&process->input);
    buf_free(&process->request);
    strings_free(&process->headers);
    free(process->url);
    free(process->proxy);
    free(process->base);
    free(process);
}
