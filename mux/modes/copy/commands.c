/* Copy mode's actions by the names that send-keys -X has for them. */
#include "mux/modes/copy/copy_internal.h"

#include "core/base/text.h"
#include "mux/modes/chord.h"

static const struct {
    const char *name;
    uint32_t chord;
} KEYS[] = {
    {"back-to-indentation", '^'},
    {"begin-selection", ' '},
    {"bottom-line", 'L'},
    {"cancel", 'q'},
    {"copy-end-of-line", 'D'},
    {"copy-end-of-line-and-cancel", 'D'},
    {"cursor-down", 'j'},
    {"cursor-left", 'h'},
    {"cursor-right", 'l'},
    {"cursor-up", 'k'},
    {"end-of-line", '$'},
    {"halfpage-down", CHORD_CTRL('d')},
    {"halfpage-up", CHORD_CTRL('u')},
    {"history-bottom", 'G'},
    {"history-top", 'g'},
    {"jump-backward", 'F'},
    {"jump-forward", 'f'},
    {"jump-to-backward", 'T'},
    {"jump-to-forward", 't'},
    {"middle-line", 'M'},
    {"next-paragraph", '}'},
    {"next-space", 'W'},
    {"next-space-end", 'E'},
    {"next-word", 'w'},
    {"next-word-end", 'e'},
    {"other-end", 'o'},
    {"page-down", VT_KEY_PAGE_DOWN},
    {"page-up", VT_KEY_PAGE_UP},
    {"previous-paragraph", '{'},
    {"previous-space", 'B'},
    {"previous-word", 'b'},
    {"rectangle-toggle", 'R'},
    {"scroll-down", 'J'},
    {"scroll-up", 'K'},
    {"search-again", 'n'},
    {"search-reverse", 'N'},
    {"select-line", 'V'},
    {"start-of-line", '0'},
    {"top-line", 'H'},
};

static uint32_t chord_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (text_equals(KEYS[i].name, name))
            return KEYS[i].chord;
    }
    return 0;
}

static bool copies(const char *name)
{
    return text_starts_with(name, "copy-selection") || text_starts_with(name, "copy-pipe");
}

bool copy_has_command(const char *name)
{
    return chord_for(name) || copies(name) || text_equals(name, "select-word") ||
           text_equals(name, "clear-selection");
}

void copy_run(struct copy *copy, const char *name, struct shell_line pipe)
{
    shell_line_free(&copy->pipe);
    copy->pipe = pipe;
    display_redraw(copy->ui->display);
    if (copies(name)) {
        copy->stays = !text_ends_with(name, "-and-cancel");
        copy_finish(copy);
    } else if (text_equals(name, "select-word")) {
        copy_select(copy, COPY_WORD);
    } else if (text_equals(name, "clear-selection")) {
        copy->selection.shape = SELECT_NOTHING;
    } else if (text_equals(name, "rectangle-toggle") && copy->selection.shape == SELECT_BLOCK) {
        copy->selection.shape = SELECT_RUN;
    } else {
        copy_take_chord(copy, chord_for(name));
    }
}
