#include "client/history/texts.h"

#include <git2.h>
#include <pthread.h>
#include <string.h>

static void start_library(void)
{
    if (git_libgit2_init() < 0)
        mem_exhausted();
}

void texts_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
}

/* To libgit2, NULL is a missing file. */
static const char *bytes_of(const struct buf *content)
{
    return content->length ? (const char *)content->data : "";
}

bool texts_is_binary(const struct buf *content)
{
    return memchr(bytes_of(content), 0, content->length) != NULL;
}

void texts_id(const struct buf *content, char id[TEXTS_ID_SIZE])
{
    texts_start();
    git_oid hash;
    if (git_odb_hash(&hash, bytes_of(content), content->length, GIT_OBJECT_BLOB) < 0)
        mem_exhausted();
    git_oid_tostr(id, TEXTS_ID_SIZE, &hash);
}

void texts_diff(const struct buf *before, const struct buf *after, bool is_binary, struct buf *out)
{
    texts_start();
    const git_diff_options options = {
        .version = GIT_DIFF_OPTIONS_VERSION,
        .flags = is_binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY : GIT_DIFF_FORCE_TEXT,
        .context_lines = 3};
    git_patch *patch = NULL;
    git_buf text = {0};
    if (git_patch_from_buffers(&patch, bytes_of(before), before->length, NULL, bytes_of(after),
                               after->length, NULL, &options) < 0 ||
        git_patch_to_buf(&text, patch) < 0)
        mem_exhausted();
    const char *body = strstr(text.ptr, is_binary ? "\nGIT binary patch\n" : "\n@@ ");
    if (body)
        buf_append(out, body + 1, text.size - (size_t)(body + 1 - text.ptr));
    git_buf_dispose(&text);
    git_patch_free(patch);
}

static git_merge_file_input input_of(const struct buf *content)
{
    return (git_merge_file_input){
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = bytes_of(content), .size = content->length};
}

bool texts_merge(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                 struct buf *merged)
{
    if (texts_is_binary(base) || texts_is_binary(ours) || texts_is_binary(theirs))
        return false;
    texts_start();
    const git_merge_file_input inputs[] = {input_of(base), input_of(ours), input_of(theirs)};
    git_merge_file_result result = {0};
    const bool is_clean = git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], NULL) == 0 &&
                          result.automergeable;
    if (is_clean)
        buf_append(merged, result.ptr, result.len);
    git_merge_file_result_free(&result);
    return is_clean;
}
