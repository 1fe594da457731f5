#include "core/term/question.h"

#include "core/term/status.h"
#include "core/vt/unicode.h"

#include <string.h>

enum { BOXES_FIRST = 0x2500, BLOCKS_LAST = 0x259f };

/* Skips spaces, and the characters that boxes and bars are drawn with. */
static const char *skip_frame(const char *text, const char *end)
{
    for (;;) {
        uint32_t code = 0;
        const size_t size = text < end ? vt_utf8_decode(text, (size_t)(end - text), &code) : 0;
        if (size == 0 || (code != ' ' && (code < BOXES_FIRST || code > BLOCKS_LAST)))
            return text;
        text += size;
    }
}

void question_find(const char *screen, struct buf *question)
{
    const char *found = NULL;
    size_t length = 0;
    for (const char *line = screen, *end = NULL; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        const char *start = skip_frame(line, end);
        const char *mark = memrchr(start, '?', (size_t)(end - start));
        if (mark && mark > start && skip_frame(mark + 1, end) == end) {
            found = start;
            length = (size_t)(mark + 1 - start);
        }
    }
    if (found)
        vt_append_shown(question, found, length, TERM_MESSAGE_TEXT_MAX);
}
