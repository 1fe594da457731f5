/* Listings and content. */
#include "client/files/endpoints/plain.h"
#include "client/sandbox/endpoints.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BUNDLE_FROM = 5, /* a bundle takes three requests, so fewer files go one by one */
    BUNDLE_LINE_FILES = 64,
    MARKER_SIZE = 33,
};

/* A refusal concerns one path and goes into `*refusal`; only trouble fails the call. */
static int sort_failure(int result, int *refusal)
{
    if (result == 0 || sandbox_is_trouble(result))
        return result;
    *refusal = -result;
    return 0;
}

static struct file_entry convert_entry(const char *directory, const struct endpoints_entry *given)
{
    static const enum file_type types[] = {[ENDPOINTS_FILE] = FILE_REGULAR,
                                           [ENDPOINTS_DIRECTORY] = FILE_DIRECTORY,
                                           [ENDPOINTS_SYMLINK] = FILE_SYMLINK};
    const int64_t most = INT64_MAX / FILE_SECOND;
    const int64_t time = LARGER(SMALLER(given->modified, most), -most) * FILE_SECOND;
    uint64_t stamp = XXH3_64bits_withSeed(directory, strlen(directory), given->size);
    stamp = XXH3_64bits_withSeed(given->name, strlen(given->name), stamp);
    stamp = XXH3_64bits_withSeed(&time, sizeof time, stamp);
    const bool unreadable_link = given->type == ENDPOINTS_SYMLINK && !given->target;
    return (struct file_entry){
        .type = unreadable_link ? FILE_SPECIAL : types[given->type],
        .mode = given->mode,
        .links = 1,
        .size = given->size,
        .mtime = time,
        .ctime = time,
        .stamp = stamp | 1,
        .coarse = true,
        .target = given->type == ENDPOINTS_SYMLINK ? given->target : NULL,
    };
}

static void report_listing(const struct files_list_request *request, struct files_listing *listing,
                           const struct endpoints_listing *given)
{
    if (given->count > FILES_DIRECTORY_MAX)
        listing->refusal = EOVERFLOW;
    const size_t count = listing->refusal ? 0 : given->count;
    struct files_child *children = mem_alloc(count + 1, sizeof *children);
    for (size_t i = 0; i < count; i++) {
        const struct endpoints_entry *entry = &given->entries[i];
        if (!text_starts_with(entry->name, FILE_TEMPORARY_PREFIX))
            children[listing->count++] =
                (struct files_child){entry->name, convert_entry(listing->path, entry)};
    }
    listing->children = children;
    request->listed(request->context, listing);
    free(children);
}

static int remake_root(struct task *task, struct plain *plain, const struct access *access,
                       struct error *error)
{
    struct buf script = {0};
    plain_assign(&script, "root", sandbox_settings(plain->sandbox)->root);
    buf_append_text(&script, "mkdir -p \"$root\"\n");
    struct shell_result answer = {0};
    const int result = plain_run_script(task, plain, access, &script, &answer, error);
    shell_result_free(&answer);
    buf_free(&script);
    return result;
}

int plain_list(struct task *task, void *self, const struct access *access,
               const struct files_list_request *request, struct error *error)
{
    struct plain *plain = self;
    int result = 0;
    for (size_t i = 0; i < request->required && result == 0; i++) {
        struct files_listing listing = {.path = request->directories[i].path};
        struct endpoints_listing given = {0};
        char *path = sandbox_path(plain->sandbox, listing.path);
        result = endpoints_list(task, plain->sandbox, access, path, &given, error);
        if (result == -ENOENT && !*listing.path)
            result = remake_root(task, plain, access, error);
        result = sort_failure(result == -EFBIG ? -EOVERFLOW : result, &listing.refusal);
        if (result == 0)
            report_listing(request, &listing, &given);
        endpoints_listing_free(&given);
        free(path);
    }
    return result;
}

struct fetch {
    struct plain *plain;
    const struct access *access;
    const char *const *paths;
    size_t count;
    void (*fetched)(void *context, const struct files_content *content);
    void *context;
};

static int fetch_singly(struct task *task, const struct fetch *fetch, struct error *error)
{
    struct buf body = {0};
    int result = 0;
    for (size_t i = 0; i < fetch->count && result == 0; i++) {
        struct files_content content = {.index = i};
        struct body_sink sink = {.buf = &body, .limit = FILES_SMALL_MAX - 1};
        char *path = sandbox_path(fetch->plain->sandbox, fetch->paths[i]);
        result = endpoints_read(task, fetch->plain->sandbox, fetch->access, path, &sink, error);
        result = sort_failure(result, &content.refusal);
        content.data = buf_text(&body);
        content.size = content.refusal ? 0 : body.length;
        if (result == 0)
            fetch->fetched(fetch->context, &content);
        free(path);
    }
    buf_free(&body);
    return result;
}

/* One cat joins the files, each followed by a marker that none of them can have foreseen. */
static void write_bundle_script(struct buf *script, const struct fetch *fetch, const char *marker)
{
    buf_printf(script,
               "cd \"$root\" && printf %s >\"$out.marker\" && : >\"$out\" || exit\n"
               "ulimit -f 32768\n"
               "add() {\n"
               "  for file do\n"
               "    shift\n"
               "    [ -f \"./$file\" ] && set -- \"$@\" \"./$file\"\n"
               "    set -- \"$@\" \"$out.marker\"\n"
               "  done\n"
               "  cat \"$@\" >>\"$out\" 2>/dev/null\n"
               "}",
               marker);
    for (size_t i = 0; i < fetch->count; i++) {
        buf_append_text(script, i % BUNDLE_LINE_FILES ? " " : "\nadd ");
        text_append_shell_word(script, fetch->paths[i]);
    }
    buf_append_text(script, "\nrm -f \"$out.marker\"\n");
}

static int fetch_bundle(struct task *task, const struct fetch *fetch, struct error *error)
{
    char marker[MARKER_SIZE];
    random_hex(marker, sizeof marker);
    struct buf script = {0}, bundle = {0};
    write_bundle_script(&script, fetch, marker);
    const int result =
        plain_collect(task, fetch->plain, fetch->access, buf_text(&script), &bundle, error);
    for (size_t i = 0; result == 0 && i < fetch->count; i++) {
        const char *start = buf_text(&bundle);
        const char *end = memmem(start, bundle.length, marker, MARKER_SIZE - 1);
        if (!end)
            break;
        const struct files_content content = {.index = i, .data = start, .size = end - start};
        /* A file that could not be read looks empty. */
        if (content.size > 0 && content.size < FILES_SMALL_MAX)
            fetch->fetched(fetch->context, &content);
        buf_consume(&bundle, content.size + MARKER_SIZE - 1);
    }
    buf_free(&bundle);
    buf_free(&script);
    return result;
}

int plain_fetch(struct task *task, void *self, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error)
{
    const struct fetch fetch = {self, access, paths, count, fetched, context};
    if (access->intent == ACCESS_PREFETCH && count >= BUNDLE_FROM)
        return fetch_bundle(task, &fetch, error);
    return fetch_singly(task, &fetch, error);
}

int plain_read(struct task *task, void *self, const struct access *access,
               struct files_range *range, struct error *error)
{
    struct plain *plain = self;
    if (range->offset != 0)
        return error_set(error, EAGAIN, "%s: the guest stopped in the middle of a file",
                         sandbox_title(plain->sandbox));
    struct body_sink sink = {.fd = range->fd, .progress = range->progress};
    char *path = sandbox_path(plain->sandbox, range->path);
    const int result = endpoints_read(task, plain->sandbox, access, path, &sink, error);
    free(path);
    range->received = sink.size;
    if (result == 0 && ftruncate(range->fd, (off_t)sink.size) < 0)
        return error_errno(error, "cannot write to the cache");
    return sort_failure(result, &range->refusal);
}
