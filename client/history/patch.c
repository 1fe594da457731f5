#include "client/history/patch.h"

#include "client/base/texts.h"
#include "core/base/text.h"
#include "core/history/timeline.h"

#include <string.h>
#include <sys/stat.h>

enum { SHORT_ID = 12, TAB = 8 };

static unsigned git_mode(const struct capture *capture)
{
    if (capture->type == CAPTURE_FILE)
        return S_IFREG | (capture->mode & S_IXUSR ? 0755 : 0644);
    return capture->type == CAPTURE_SYMLINK ? S_IFLNK : 0;
}

static void append_name(struct buf *out, const char *side, const char *path)
{
    if (text_is_printable(path, strlen(path)) && !strpbrk(path, "\"\\") &&
        !text_ends_with(path, " ")) {
        buf_printf(out, "%s/%s", side, path);
        return;
    }
    buf_printf(out, "\"%s/", side);
    for (const uint8_t *at = (const uint8_t *)path; *at; at++) {
        if (*at < ' ' || *at > '~')
            buf_printf(out, "\\%03o", *at);
        else
            buf_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    buf_append_byte(out, '"');
}

/* The tab tells where a name with spaces ends. */
static void append_side(struct buf *out, const char *mark, const char *side, const char *path,
                        bool exists)
{
    buf_append_text(out, mark);
    if (exists)
        append_name(out, side, path);
    buf_append_text(out, !exists ? "/dev/null\n" : strchr(path, ' ') ? "\t\n" : "\n");
}

static void append_header(struct buf *out, const char *path, unsigned old, unsigned new)
{
    buf_append_text(out, "diff --git ");
    append_name(out, "a", path);
    buf_append_byte(out, ' ');
    append_name(out, "b", path);
    if (!old || !new)
        buf_printf(out, "\n%s file mode %06o\n", old ? "deleted" : "new", old | new);
    else if (old != new)
        buf_printf(out, "\nold mode %06o\nnew mode %06o\n", old, new);
    else
        buf_append_byte(out, '\n');
}

static void append_index(struct buf *out, const struct buf *const contents[2],
                         const unsigned modes[2], int digits)
{
    char ids[2][TEXTS_ID_SIZE];
    for (size_t i = 0; i < 2; i++) {
        memset(ids[i], '0', TEXTS_ID_SIZE);
        if (modes[i])
            texts_id(contents[i], ids[i]);
    }
    buf_printf(out, "index %.*s..%.*s", digits, ids[0], digits, ids[1]);
    if (modes[0] == modes[1])
        buf_printf(out, " %06o", modes[0]);
    buf_append_byte(out, '\n');
}

/* Both have one type, unless one is no file at all. False if a content is missing. */
static bool append_pair(const struct delta *delta, const struct capture *before,
                        const struct capture *after, enum patch_purpose purpose, struct buf *out)
{
    const unsigned modes[] = {git_mode(before), git_mode(after)};
    if (capture_same_content(before, after) || (!modes[0] && !modes[1])) {
        if (modes[0] != modes[1])
            append_header(out, delta->path, modes[0], modes[1]);
        return true;
    }
    const struct buf *const contents[] = {delta_content(delta, before),
                                          delta_content(delta, after)};
    if (!contents[0] || !contents[1])
        return false;
    const bool is_binary = texts_is_binary(contents[0]) || texts_is_binary(contents[1]);
    append_header(out, delta->path, modes[0], modes[1]);
    if (purpose == PATCH_TO_APPLY)
        append_index(out, contents, modes, is_binary ? TEXTS_ID_SIZE - 1 : SHORT_ID);
    if (is_binary && purpose == PATCH_TO_READ) {
        buf_printf(out, "Binary content: %zu bytes, before %zu\n", contents[1]->length,
                   contents[0]->length);
        return true;
    }
    if (!is_binary && contents[0]->length + contents[1]->length > 0) {
        append_side(out, "--- ", "a", delta->path, modes[0]);
        append_side(out, "+++ ", "b", delta->path, modes[1]);
    }
    texts_diff(contents[0], contents[1], is_binary, out);
    return true;
}

static enum patch_fidelity append_edit(const struct delta *delta, const struct delta_edit *edit,
                                       enum patch_purpose purpose, struct buf *out)
{
    const struct capture *before = &edit->before, *after = &edit->after, none = {0};
    const bool is_whole = before->type == after->type
                              ? append_pair(delta, before, after, purpose, out)
                              : append_pair(delta, before, &none, purpose, out) &&
                                    append_pair(delta, &none, after, purpose, out);
    if (!is_whole)
        return PATCH_LACKS_CONTENT;
    if (before->type != after->type)
        return git_mode(before) || git_mode(after) ? PATCH_WHOLE : PATCH_LACKS_DIRECTORY;
    return before->mode != after->mode && git_mode(before) == git_mode(after) ? PATCH_LACKS_MODE
                                                                              : PATCH_WHOLE;
}

/*
 * Edits that cannot be parted from somebody else's between them are shown one by one. git could
 * apply those to no tree, so it gets the whole change.
 */
enum patch_fidelity patch_append(struct delta *delta, enum patch_purpose purpose, struct buf *out)
{
    struct delta_edit sum;
    if (delta_sum(delta, &sum))
        return append_edit(delta, &sum, purpose, out);
    if (purpose == PATCH_TO_APPLY) {
        sum = (struct delta_edit){delta->edits[0].before, delta->edits[delta->count - 1].after};
        const enum patch_fidelity own = append_edit(delta, &sum, purpose, out);
        return LARGER(own, PATCH_HOLDS_OTHERS);
    }
    enum patch_fidelity worst = PATCH_WHOLE;
    for (size_t i = 0; i < delta->count && out->length <= TIMELINE_CONTENTS_MAX; i++) {
        const struct delta_edit *edit = &delta->edits[i];
        if (!delta_may_compare(delta, (uint64_t)edit->before.size + edit->after.size))
            return PATCH_LACKS_CONTENT;
        const enum patch_fidelity own = append_edit(delta, edit, purpose, out);
        worst = LARGER(worst, own);
    }
    return out->length > TIMELINE_CONTENTS_MAX ? PATCH_LACKS_CONTENT : worst;
}

static enum patch_line classify(char first, enum patch_line previous)
{
    if (first == '@')
        return PATCH_HUNK;
    if (first == 'd' || previous == PATCH_HEADER)
        return PATCH_HEADER;
    if (first == '+')
        return PATCH_ADDED;
    return first == '-' ? PATCH_REMOVED : PATCH_CONTEXT;
}

bool patch_next_line(const struct buf *patch, struct patch_cursor *cursor)
{
    if (cursor->next >= patch->length)
        return false;
    const char *text = (const char *)patch->data + cursor->next;
    const char *end = memchr(text, '\n', patch->length - cursor->next);
    cursor->text = text;
    cursor->length = end ? (size_t)(end - text) : patch->length - cursor->next;
    cursor->next += cursor->length + 1;
    cursor->kind = classify(*text, cursor->kind);
    return true;
}

void patch_append_shown(const struct patch_cursor *cursor, struct buf *out)
{
    const size_t origin = out->length;
    const char *end = cursor->text + cursor->length;
    for (const char *at = cursor->text; at < end; at++) {
        const char *tab = memchr(at, '\t', (size_t)(end - at));
        text_append_printable(out, at, (size_t)((tab ? tab : end) - at));
        if (!tab)
            return;
        /* The line's own columns begin after its sign. */
        buf_printf(out, "%*s", TAB - (int)((out->length - origin + TAB - 1) % TAB), "");
        at = tab;
    }
}
