#include "client/files/endpoints/plain.h"

#include "client/sandbox/endpoints.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <inttypes.h>

enum { SCRIPT_EXTRA_MS = 30000, STORE_CHOICES = 3 };

static void *plain_open(struct sandbox *sandbox, const struct files_observer *observer)
{
    struct plain *plain = MEM_NEW(struct plain);
    plain->sandbox = sandbox;
    plain->observer = observer;
    return plain;
}

static void plain_close(struct task *task, void *self)
{
    (void)task;
    struct plain *plain = self;
    strings_free(&plain->fragments);
    free(plain->store);
    free(plain);
}

static int plain_connect(struct task *task, void *self, const struct access *access,
                         struct files_traits *traits, struct error *error)
{
    struct plain *plain = self;
    int result = gate_pass(task, plain->sandbox, access, error);
    if (result == 0 && !plain->facts) {
        result = facts_get(task, plain->sandbox, access, &plain->facts, error);
        if (result == 0)
            plain->observer->state(plain->observer->context, FILES_STATE_POLLED);
    }
    if (result == 0)
        *traits =
            (struct files_traits){.writable = plain->facts->has_shell, .size_max = BODY_LIMIT};
    return result;
}

/* Each listing that a cached read causes is activity to the service already. */
static void plain_note_use(void *self)
{
    (void)self;
}

void plain_assign(struct buf *script, const char *name, const char *value)
{
    buf_printf(script, "%s=", name);
    text_append_shell_word(script, value);
    buf_append_byte(script, '\n');
}

int plain_run_script(struct task *task, struct plain *plain, const struct access *access,
                     struct buf *script, struct shell_result *result, struct error *error)
{
    const struct shell_call call = {
        .script = buf_text(script), .repeatable = true, .extra_ms = SCRIPT_EXTRA_MS};
    const int code = shell_run(task, plain->sandbox, access, &call, result, error);
    if (code < 0 || result->status == 0)
        return code;
    return error_set(error, EIO, "%s: a file operation ended with status %d: %.200s",
                     sandbox_title(plain->sandbox), result->status,
                     text_trim(buf_text(&result->errors)));
}

static void append_store_test(struct buf *script, const char *store, size_t index)
{
    plain_assign(script, "store", store);
    buf_printf(script,
               "mkdir -p \"$store\" 2>/dev/null && [ -O \"$store\" ] && [ ! -h \"$store\" ] &&\n"
               "mkdir -p \"$store/transit\" && echo %zu && exit\n",
               index);
}

static int find_store(struct task *task, struct plain *plain, const struct access *access,
                      struct error *error)
{
    const struct facts *facts = plain->facts;
    char *choices[STORE_CHOICES] = {
        path_join(facts->home, ".local/state/easel"),
        mem_format("/var/tmp/easel-%" PRIu32, facts->uid),
        mem_format("/tmp/easel-%" PRIu32, facts->uid),
    };
    const char *root = sandbox_settings(plain->sandbox)->root;
    struct buf script = {0};
    buf_append_text(&script, "umask 077\n");
    for (size_t i = 0; i < STORE_CHOICES; i++)
        if (choices[i][0] == '/' && (!path_below(root, choices[i]) || text_equals(root, "/")))
            append_store_test(&script, choices[i], i);
    buf_append_text(&script, "echo 'neither the home, /var/tmp nor /tmp can be written' >&2\n"
                             "exit 1\n");

    struct shell_result answer = {0};
    int result = plain_run_script(task, plain, access, &script, &answer, error);
    const size_t chosen = (size_t)(buf_text(&answer.out)[0] - '0');
    if (result == 0 && chosen >= STORE_CHOICES)
        result = error_set(error, EPROTO, "%s: its shell gave an answer that makes no sense",
                           sandbox_title(plain->sandbox));
    if (result == 0 && !plain->store)
        plain->store = mem_string(choices[chosen]);
    for (size_t i = 0; i < STORE_CHOICES; i++)
        free(choices[i]);
    shell_result_free(&answer);
    buf_free(&script);
    return result;
}

int plain_begin_script(struct task *task, struct plain *plain, const struct access *access,
                       struct buf *script, struct error *error)
{
    const int result = plain->store ? 0 : find_store(task, plain, access, error);
    if (result < 0)
        return result;
    buf_append_text(script, "LC_ALL=C TZ=UTC0; export LC_ALL TZ; unset CDPATH\n");
    plain_assign(script, "root", sandbox_settings(plain->sandbox)->root);
    plain_assign(script, "store", plain->store);
    return 0;
}

char *plain_transit_path(const struct plain *plain)
{
    return mem_format("%s/transit/%016" PRIx64, plain->store, random_u64());
}

int plain_collect(struct task *task, struct plain *plain, const struct access *access,
                  const char *lines, struct buf *out, struct error *error)
{
    struct buf script = {0};
    int result = plain_begin_script(task, plain, access, &script, error);
    if (result < 0)
        return result;
    char *path = plain_transit_path(plain);
    plain_assign(&script, "out", path);
    buf_append_text(&script, "umask 077; mkdir -p \"$store/transit\" || exit\n"
                             "find \"$store/transit\" -type f -mmin +60 -exec rm -f {} +\n");
    buf_append_text(&script, lines);

    struct shell_result answer = {0};
    result = plain_run_script(task, plain, access, &script, &answer, error);
    if (result == 0) {
        const struct access quiet = {.intent = ACCESS_QUIET};
        struct body_sink sink = {.buf = out};
        result = endpoints_read(task, plain->sandbox, &quiet, path, &sink, error);
        endpoints_delete(task, plain->sandbox, &quiet, path, NULL);
    }
    shell_result_free(&answer);
    buf_free(&script);
    free(path);
    return result;
}

static int plain_lock(struct task *task, void *self, const struct access *access, const char *path,
                      struct files_lock_answer *answer, struct error *error)
{
    (void)task, (void)self, (void)access, (void)path, (void)error;
    answer->refusal = ENOTSUP;
    return 0;
}

const struct files_backend files_endpoints_backend = {
    .open = plain_open,
    .close = plain_close,
    .connect = plain_connect,
    .note_use = plain_note_use,
    .list = plain_list,
    .fetch = plain_fetch,
    .read = plain_read,
    .apply = plain_apply,
    .lock = plain_lock,
    .kept_list = plain_kept_list,
    .kept_read = plain_kept_read,
    .kept_drop = plain_kept_drop,
};
