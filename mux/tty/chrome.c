#include "mux/tty/chrome.h"

#include "core/base/text.h"
#include "core/vt/unicode.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <string.h>
#include <sys/mman.h>
#include <termcap.h>
#include <unistd.h>
#include <wchar.h>

enum { DEFAULT = -1, ZERO_WIDTH_JOINER = 0x200d, EMOJI_SELECTOR = 0xfe0f };

struct chrome {
    FILE *memory;
    SCREEN *screen;
    bool colored;
};

static const struct {
    short foreground;
    short background;
    attr_t with_color;
    attr_t without_color;
} TONES[TONE_COUNT] = {
    [TONE_PLAIN] = {DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [TONE_FAINT] = {DEFAULT, DEFAULT, A_DIM, A_NORMAL},
    [TONE_STRONG] = {DEFAULT, DEFAULT, A_BOLD, A_BOLD},
    [TONE_GOOD] = {COLOR_GREEN, DEFAULT, A_NORMAL, A_BOLD},
    [TONE_NOTABLE] = {COLOR_YELLOW, DEFAULT, A_BOLD, A_BOLD},
    [TONE_BAD] = {COLOR_RED, DEFAULT, A_NORMAL, A_BOLD},
    [TONE_SELECTED] = {DEFAULT, DEFAULT, A_REVERSE, A_REVERSE},
    [TONE_BAR] = {COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_REVERSE},
    [TONE_BAR_CURRENT] = {COLOR_BLACK, COLOR_WHITE, A_NORMAL, A_REVERSE | A_BOLD},
    [TONE_BAR_NOTABLE] = {COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE | A_BOLD},
    [TONE_BAR_BAD] = {COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD},
    [TONE_MESSAGE] = {COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE | A_BOLD},
    [TONE_BORDER] = {DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [TONE_BORDER_FOCUSED] = {COLOR_GREEN, DEFAULT, A_NORMAL, A_BOLD},
    [TONE_MARKED] = {COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE},
    [TONE_OWN] = {DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
};

static void start_colors(struct chrome *chrome)
{
    chrome->colored = has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short tone = 1; chrome->colored && tone < TONE_COUNT; tone++)
        init_pair(tone, TONES[tone].foreground, TONES[tone].background);
}

int chrome_open(const char *term, struct chrome **chrome, struct error *error)
{
    FILE *memory = fdopen(memfd_create("curses", MFD_CLOEXEC), "r+");
    if (!memory)
        return error_errno(error, "cannot start curses");
    SCREEN *screen = tgetent(NULL, term) == 1 ? newterm(term, memory, memory) : NULL;
    if (!screen) {
        fclose(memory);
        return error_set(error, ENOENT,
                         "terminfo does not know the terminal '%s': install its entry, or set "
                         "TERM=xterm-256color",
                         term);
    }
    *chrome = MEM_NEW(struct chrome);
    **chrome = (struct chrome){.memory = memory, .screen = screen};
    typeahead(-1);
    idcok(stdscr, false);
    start_colors(*chrome);
    return 0;
}

void chrome_close(struct chrome *chrome)
{
    if (!chrome)
        return;
    delscreen(chrome->screen);
    fclose(chrome->memory);
    free(chrome);
}

void chrome_resize(struct chrome *chrome, int columns, int rows)
{
    resize_term(rows, columns);
    chrome_forget(chrome);
}

void chrome_forget(struct chrome *chrome)
{

    clearok(curscr, true);
}

static void collect(struct chrome *chrome, struct buf *out)
{
    fflush(chrome->memory);
    int fd = fileno(chrome->memory);
    off_t size = lseek(fd, 0, SEEK_CUR);
    if (size <= 0)
        return;
    ssize_t got = pread(fd, buf_reserve(out, (size_t)size), (size_t)size, 0);
    buf_commit(out, (size_t)LARGER(got, 0));
    lseek(fd, 0, SEEK_SET);
}

/* The cursor rests on the last row, so that a change to the bar never moves it across a pane. */
void chrome_flush(struct chrome *chrome, struct buf *out)
{
    wmove(stdscr, getmaxy(stdscr) - 1, 0);
    wrefresh(stdscr);
    collect(chrome, out);
}

void chrome_leave(struct chrome *chrome, struct buf *out)
{

    endwin();
    collect(chrome, out);
}

static void set_tone(const struct chrome *chrome, enum tone tone)
{
    if (chrome->colored)
        wattr_set(stdscr, TONES[tone].with_color, (short)tone, NULL);
    else
        wattr_set(stdscr, TONES[tone].without_color, 0, NULL);
}

void chrome_erase(struct chrome *chrome)
{
    set_tone(chrome, TONE_PLAIN);
    werase(stdscr);
}

/* Returns the bytes taken. `*shown` is 0 for what is left out: curses cannot hold emoji clusters.
 */
static size_t next_character(const char *text, size_t size, wchar_t *shown, int *width)
{
    uint32_t code = 0;
    size_t used = vt_utf8_decode(text, size, &code);
    if (code == ZERO_WIDTH_JOINER || code == EMOJI_SELECTOR)
        code = 0;
    else if (used == 0 || !text_is_printable(text, used) || wcwidth((wchar_t)code) < 0)
        code = '?';
    *shown = (wchar_t)code;
    *width = wcwidth(*shown);
    return LARGER(used, 1);
}

int chrome_text(struct chrome *chrome, int x, int y, int end, enum tone tone, const char *text)
{
    if (wmove(stdscr, y, x) == ERR)
        return x;
    set_tone(chrome, tone);
    const int start = x;
    for (size_t at = 0, size = strlen(text); at < size && x < end;) {
        wchar_t shown = 0;
        int width = 0;
        at += next_character(text + at, size - at, &shown, &width);
        if (x + width > end)
            break;
        if (shown && (width > 0 || x > start))
            waddnwstr(stdscr, &shown, 1);
        x += width;
    }
    return x;
}

int chrome_width(const char *text, size_t size)
{
    int total = 0;
    for (size_t at = 0; at < size;) {
        wchar_t shown = 0;
        int width = 0;
        at += next_character(text + at, size - at, &shown, &width);
        total += width;
    }
    return total;
}

static size_t row_size(const char *text, int width)
{
    size_t size = strcspn(text, "\n");
    size_t after_word = 0;
    for (size_t at = 0; at < size;) {
        wchar_t shown = 0;
        int taken = 0;
        size_t used = next_character(text + at, size - at, &shown, &taken);
        after_word = shown == ' ' ? at + used : after_word;
        width -= taken;
        if (width < 0)
            return after_word > 0 ? after_word : LARGER(at, used);
        at += used;
    }
    return size;
}

void chrome_wrap(const char *text, int width, int most, struct strings *rows)
{
    for (; *text && most > 0; most--) {
        size_t size = row_size(text, width);
        strings_adopt(rows, mem_copy(text, size));
        text += size + (text[size] == '\n');
    }
}

static uint32_t color_of(const struct chrome *chrome, short color)
{
    return chrome->colored && color != DEFAULT ? VT_COLOR_PALETTE | (uint32_t)color
                                               : VT_COLOR_DEFAULT;
}

struct vt_style chrome_look(const struct chrome *chrome, enum tone tone)
{
    const attr_t attributes = chrome->colored ? TONES[tone].with_color : TONES[tone].without_color;
    return (struct vt_style){
        .foreground = color_of(chrome, TONES[tone].foreground),
        .background = color_of(chrome, TONES[tone].background),
        .attributes = (attributes & A_BOLD ? VT_BOLD : 0) | (attributes & A_DIM ? VT_DIM : 0) |
                      (attributes & A_REVERSE ? VT_REVERSE : 0),
    };
}
