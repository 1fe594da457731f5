/* The versions that are kept in the sandbox. */
#include "client/files/endpoints/plain.h"
#include "client/sandbox/endpoints.h"
#include "core/base/path.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Writes "JOURNAL-NUMBER TIME DIGIT PATH" and a NUL for each, as many as a minute allows. */
static const char list_script[] =
    ": >\"$out\"; cd \"$store/kept-1\" 2>/dev/null || exit 0\n"
    "ls -t | grep '[.]info$' | head -n 5000 | while read -r info; do\n"
    "  [ -f \"$info\" ] && [ -f \"${info%.info}\" ] || continue\n"
    "  printf '%s %s ' \"${info%.info}\" \"$(date -r \"$info\" +%s 2>/dev/null || echo 0)\"\n"
    "  cat \"$info\"; printf '\\000'\n"
    "done >\"$out\"\n";

static bool parse_kept(const char *record, struct files_kept *kept)
{
    char *at = NULL;
    kept->id.journal = strtoull(record, &at, 16);
    if (*at != '-')
        return false;
    kept->id.number = strtoull(at + 1, &at, 10);
    const uint64_t seconds = strtoull(at, &at, 10);
    kept->time = (int64_t)SMALLER(seconds, UINT32_MAX) * FILE_SECOND;
    if (strlen(at) <= 3)
        return false;
    kept->path = at + 3;
    return path_check(kept->path, strlen(kept->path), NULL) == 0;
}

int plain_kept_list(struct task *task, void *self, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error)
{
    struct buf records = {0};
    const int result = plain_collect(task, self, access, list_script, &records, error);
    const char *text = buf_text(&records);
    size_t count = 0;
    for (size_t at = 0; result == 0 && at < records.length; at += strlen(text + at) + 1) {
        struct files_kept kept;
        if (parse_kept(text + at, &kept) && count++ < FILES_KEPT_MAX)
            found(context, &kept);
    }
    buf_free(&records);
    return result;
}

static char *kept_path(const struct plain *plain, struct files_kept_id id)
{
    return mem_format("%s/kept-1/%016" PRIx64 "-%" PRIu64, plain->store, id.journal, id.number);
}

int plain_kept_read(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error)
{
    struct plain *plain = self;
    struct buf unused = {0};
    int result = plain_begin_script(task, plain, access, &unused, error);
    buf_free(&unused);
    if (result < 0)
        return result;
    struct body_sink sink = {.fd = fd};
    char *path = kept_path(plain, id);
    result = endpoints_read(task, plain->sandbox, access, path, &sink, error);
    free(path);
    if (result == 0 && ftruncate(fd, (off_t)sink.size) < 0)
        result = error_errno(error, "cannot store a kept version");
    return result;
}

int plain_kept_drop(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, struct error *error)
{
    struct buf script = {0};
    int result = plain_begin_script(task, self, access, &script, error);
    if (result < 0)
        return result;
    char *path = kept_path(self, id);
    plain_assign(&script, "kept", path);
    buf_append_text(&script, "rm -f \"$kept\" \"$kept.info\"\n");
    struct shell_result answer = {0};
    result = plain_run_script(task, self, access, &script, &answer, error);
    shell_result_free(&answer);
    buf_free(&script);
    free(path);
    return result;
}
