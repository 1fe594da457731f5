#include "client/base/texts.h"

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

const char *texts_bytes(const struct buf *content)
{
    return content->length ? (const char *)content->data : "";
}

bool texts_is_binary(const struct buf *content)
{
    return memchr(texts_bytes(content), 0, content->length) != NULL;
}

void texts_id(const struct buf *content, char id[TEXTS_ID_SIZE])
{
    texts_start();
    git_oid hash;
    if (git_odb_hash(&hash, texts_bytes(content), content->length, GIT_OBJECT_BLOB) < 0)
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
    if (git_patch_from_buffers(&patch, texts_bytes(before), before->length, NULL,
                               texts_bytes(after), after->length, NULL, &options) < 0 ||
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
    return (git_merge_file_input){.version = GIT_MERGE_FILE_INPUT_VERSION,
                                  .ptr = texts_bytes(content),
                                  .size = content->length};
}

enum merge_outcome texts_merge_marking(const struct buf *base, const struct buf *ours,
                                       const struct buf *theirs, const char *our_label,
                                       const char *their_label, struct buf *merged)
{
    texts_start();
    const git_merge_file_input inputs[] = {input_of(base), input_of(ours), input_of(theirs)};
    const git_merge_file_options options = {.version = GIT_MERGE_FILE_OPTIONS_VERSION,
                                            .our_label = our_label,
                                            .their_label = their_label};
    git_merge_file_result result = {0};
    if (git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) < 0)
        return MERGE_IMPOSSIBLE;
    buf_append(merged, result.ptr, result.len);
    const enum merge_outcome outcome = result.automergeable ? MERGE_CLEAN : MERGE_MARKED;
    git_merge_file_result_free(&result);
    return outcome;
}

bool texts_merge(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                 struct buf *merged)
{
    const size_t length = merged->length;
    const bool is_clean =
        !texts_is_binary(base) && !texts_is_binary(ours) && !texts_is_binary(theirs) &&
        texts_merge_marking(base, ours, theirs, NULL, NULL, merged) == MERGE_CLEAN;
    if (!is_clean)
        buf_truncate(merged, length);
    return is_clean;
}
