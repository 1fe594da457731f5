#include "client/sandbox/facts.h"

#include "client/sandbox/endpoints.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/shell.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>
#include <unistd.h>

#define FACTS_FILE "facts.json"

enum { FACTS_VERSION = 1 };

/* The lines that the probe prints. */
enum { LINE_USER, LINE_UID, LINE_GID, LINE_MACHINE, LINE_HOME, LINE_ROOT, LINE_COUNT };

struct known {
    struct facts facts;
    bool is_known;
    bool is_probing;
    struct condition probed;
};

static void *open_known(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(struct known);
}

static void copy_word(char *to, size_t size, const char *word)
{
    if (text_is_word(word, "-_.", size - 1))
        text_shorten(to, size, word);
}

/* Returns whether the root is there. An image without `id` is taken to run as root. */
static bool read_probe(const char *output, const char *configured_user, struct facts *facts)
{
    struct strings lines = {0};
    strings_split(&lines, output, '\n');
    while (lines.count < LINE_COUNT)
        strings_add(&lines, "");
    int64_t uid = 0;
    int64_t gid = 0;
    units_parse_count(lines.items[LINE_UID], 0, UINT32_MAX, &uid, NULL);
    units_parse_count(lines.items[LINE_GID], 0, UINT32_MAX, &gid, NULL);
    *facts = (struct facts){.has_shell = true, .uid = (uint32_t)uid, .gid = (uint32_t)gid};
    copy_word(facts->user, sizeof(facts->user), lines.items[LINE_UID]);
    copy_word(facts->user, sizeof(facts->user),
              configured_user ? configured_user : lines.items[LINE_USER]);
    copy_word(facts->machine, sizeof(facts->machine), lines.items[LINE_MACHINE]);
    const char *home = lines.items[LINE_HOME];
    if (home[0] == '/' && strlen(home) < sizeof(facts->home) &&
        text_is_printable(home, strlen(home)) && path_check(home + 1, strlen(home + 1), NULL) == 0)
        text_shorten(facts->home, sizeof(facts->home), home);
    const bool has_root = text_equals(lines.items[LINE_ROOT], "made");
    strings_free(&lines);
    return has_root;
}

static int run_about_root(struct task *task, struct sandbox *sandbox, const struct access *access,
                          const char *script, bool as_root, struct shell_result *result,
                          struct error *error)
{
    struct buf line = {0};
    buf_append_text(&line, "root=");
    text_append_shell_word(&line, sandbox_settings(sandbox)->root);
    buf_printf(&line, "; %s", script);
    const struct shell_call call = {buf_text(&line), as_root, true, 0};
    const int outcome = shell_run(task, sandbox, access, &call, result, error);
    buf_free(&line);
    return outcome;
}

static int make_root_for(struct task *task, struct sandbox *sandbox, const struct access *access,
                         const struct facts *facts, struct error *error)
{
    char *script =
        mem_format("mkdir -p \"$root\" && chown %u:%u \"$root\"", facts->uid, facts->gid);
    struct shell_result result;
    int outcome = run_about_root(task, sandbox, access, script, true, &result, error);
    if (outcome == 0 && result.status != 0)
        outcome = error_set(error, EACCES, "%s: cannot make %s (%.200s): change the root setting",
                            sandbox_title(sandbox), sandbox_settings(sandbox)->root,
                            text_trim(buf_text(&result.errors)));
    shell_result_free(&result);
    free(script);
    return outcome;
}

static int probe(struct task *task, struct sandbox *sandbox, const struct access *access,
                 struct buf *output, struct facts *facts, struct error *error)
{
    static const char script[] =
        "printf '%s\\n' \"$(id -un)\" \"$(id -u)\" \"$(id -g)\" \"$(uname -m)\" \"$HOME\"; "
        "{ [ -d \"$root\" ] || mkdir -p \"$root\"; } && echo made";
    const struct provider_settings *settings = sandbox_settings(sandbox);
    struct shell_result result;
    int outcome = run_about_root(task, sandbox, access, script, false, &result, error);
    if (outcome == 0 && !read_probe(buf_text(&result.out), settings->user, facts))
        outcome = make_root_for(task, sandbox, access, facts, error);
    if (outcome == 0)
        buf_append(output, result.out.data, SMALLER(result.out.length, PATH_LENGTH_LIMIT));
    shell_result_free(&result);
    /* Without a shell the files can still be read. With a `user` set, that is likelier at fault. */
    if (outcome == -ENOTSUP && !settings->user) {
        *facts = (struct facts){0};
        return endpoints_mkdir(task, sandbox, access, settings->root, 0755, error);
    }
    return outcome;
}

/* The probe's output is what is stored, so that it is checked in one place. */
static int load_or_probe(struct task *task, struct sandbox *sandbox, const struct access *access,
                         const char *path, struct facts *facts, struct error *error)
{
    const struct provider_settings *settings = sandbox_settings(sandbox);
    char *asked = mem_format("%s:%s", settings->user ? settings->user : "", settings->root);
    struct buf output = {0};
    cJSON *stored = NULL;
    const bool is_newer = json_load(path, FACTS_VERSION, &stored, NULL) == -EPROTONOSUPPORT;
    int result = 0;
    if (text_equals(json_text(stored, "asked"), asked) && json_text(stored, "output"))
        read_probe(json_text(stored, "output"), settings->user, facts);
    else
        result = probe(task, sandbox, access, &output, facts, error);
    cJSON_Delete(stored);
    if (output.length > 0 && !is_newer) {
        stored = cJSON_CreateObject();
        cJSON_AddStringToObject(stored, "asked", asked);
        cJSON_AddStringToObject(stored, "output", buf_text(&output));
        json_store(path, FACTS_VERSION, stored, NULL);
        cJSON_Delete(stored);
    }
    buf_free(&output);
    free(asked);
    return result;
}

int facts_get(struct task *task, struct sandbox *sandbox, const struct access *access,
              const struct facts **facts, struct error *error)
{
    static const struct sandbox_part kind = {open_known, sandbox_part_free};
    struct known *known = sandbox_part(sandbox, &kind);
    *facts = &known->facts;
    while (known->is_probing) {
        if (condition_wait(task, &known->probed, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
    if (known->is_known)
        return 0;
    char *directory = NULL;
    int result = sandbox_directory(sandbox, PLACE_STATE, &directory, error);
    if (result < 0)
        return result;
    char *path = path_join(directory, FACTS_FILE);
    known->is_probing = true;
    result = load_or_probe(task, sandbox, access, path, &known->facts, error);
    known->is_probing = false;
    known->is_known = result == 0;
    condition_signal(&known->probed);
    free(path);
    free(directory);
    return result;
}

bool facts_are_known(const struct sandbox *sandbox)
{
    char *directory = sandbox_directory_path(sandbox, PLACE_STATE);
    char *path = path_join(directory, FACTS_FILE);
    const bool is_stored = access(path, F_OK) == 0;
    free(path);
    free(directory);
    return is_stored;
}
