/* Copy mode's keys. vi's and emacs's both work; `mode_keys` settles the few that clash. */
#include "mux/modes/copy/copy_internal.h"

#include "mux/modes/chord.h"

enum { COUNT_MAX = 99999, KEYS_EACH = 4 };

static const struct {
    enum motion motion;
    uint32_t chords[KEYS_EACH];
} MOTIONS[] = {
    {MOTION_LEFT, {'h', VT_KEY_LEFT, CHORD_CTRL('b'), VT_KEY_BACKSPACE}},
    {MOTION_RIGHT, {'l', VT_KEY_RIGHT, CHORD_CTRL('f')}},
    {MOTION_UP, {'k', VT_KEY_UP, CHORD_CTRL('p')}},
    {MOTION_DOWN, {'j', VT_KEY_DOWN, CHORD_CTRL('n')}},
    {MOTION_LINE_START, {'0', VT_KEY_HOME, CHORD_CTRL('a')}},
    {MOTION_INDENT, {'^', CHORD_ALT('m')}},
    {MOTION_LAST_CHARACTER, {'$'}},
    {MOTION_LINE_END, {VT_KEY_END, CHORD_CTRL('e')}},
    {MOTION_WORD, {'w'}},
    {MOTION_WORD_BACK, {'b', CHORD_ALT('b')}},
    {MOTION_WORD_LAST, {'e'}},
    {MOTION_WORD_END, {CHORD_ALT('f')}},
    {MOTION_BIG_WORD, {'W'}},
    {MOTION_BIG_WORD_BACK, {'B'}},
    {MOTION_BIG_WORD_LAST, {'E'}},
    {MOTION_PARAGRAPH, {'}', CHORD_ALT('}')}},
    {MOTION_PARAGRAPH_BACK, {'{', CHORD_ALT('{')}},
    {MOTION_VIEW_TOP, {'H', CHORD_ALT('R')}},
    {MOTION_VIEW_MIDDLE, {'M', CHORD_ALT('r')}},
    {MOTION_VIEW_BOTTOM, {'L'}},
    {MOTION_OLDEST, {'g', CHORD_ALT('<')}},
    {MOTION_NEWEST, {'G', CHORD_ALT('>')}},
};

static const struct {
    int lines;
    int half_pages;
    uint32_t chords[KEYS_EACH];
} SCROLLS[] = {
    {-1, 0, {'K', CHORD_CTRL('y'), CHORD_CTRL(VT_KEY_UP)}},
    {1, 0, {'J', CHORD_CTRL(VT_KEY_DOWN)}},
    {0, -1, {CHORD_CTRL('u'), CHORD_ALT(VT_KEY_UP)}},
    {0, 1, {CHORD_CTRL('d'), CHORD_ALT(VT_KEY_DOWN)}},
    {0, -2, {VT_KEY_PAGE_UP, CHORD_ALT('v')}},
    {0, 2, {VT_KEY_PAGE_DOWN, CHORD_CTRL('v')}},
};

/* What vi means by the keys that the tables above give to emacs. */
static uint32_t as_vi(uint32_t chord)
{
    switch (chord) {
    case CHORD_CTRL('b'):
        return VT_KEY_PAGE_UP;
    case CHORD_CTRL('f'):
        return VT_KEY_PAGE_DOWN;
    case CHORD_CTRL('e'):
        return 'J';
    case CHORD_CTRL('v'):
        return 'R';
    default:
        return chord;
    }
}

static bool is_among(uint32_t chord, const uint32_t *chords)
{
    for (size_t i = 0; i < KEYS_EACH; i++) {
        if (chords[i] == chord)
            return true;
    }
    return false;
}

static bool move(struct copy *copy, uint32_t chord, int count)
{
    for (size_t i = 0; i < COUNT_OF(MOTIONS); i++) {
        if (!is_among(chord, MOTIONS[i].chords))
            continue;
        while (count-- > 0)
            motion_apply(copy, MOTIONS[i].motion);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(SCROLLS); i++) {
        if (!is_among(chord, SCROLLS[i].chords))
            continue;
        int half_page = LARGER((copy->pane->area.height - 1) / 2, 1);
        copy_scroll(copy, (int64_t)count * (SCROLLS[i].lines + SCROLLS[i].half_pages * half_page));
        return true;
    }
    return false;
}

/* The same key again ends a selection; another changes its shape. */
static void toggle(struct copy *copy, enum selection_shape shape)
{
    struct selection *selection = &copy->selection;
    if (selection->shape == SELECT_NOTHING)
        *selection = (struct selection){.anchor = copy->cursor};
    selection->shape = selection->shape == shape ? SELECT_NOTHING : shape;
}

static bool shape_selection(struct copy *copy, uint32_t chord)
{
    struct selection *selection = &copy->selection;
    const struct spot cursor = copy->cursor;
    if (chord == ' ' || chord == CHORD_CTRL(' ')) {
        *selection = (struct selection){SELECT_RUN, cursor, chord != ' '};
    } else if (chord == 'v' || chord == 'V' || chord == 'R') {
        toggle(copy, chord == 'v' ? SELECT_RUN : chord == 'V' ? SELECT_LINES : SELECT_BLOCK);
    } else if (selection->shape != SELECT_NOTHING && chord == 'o') {
        copy->cursor = selection->anchor;
        selection->anchor = cursor;
    } else if (selection->shape != SELECT_NOTHING &&
               (chord == VT_KEY_ESCAPE || chord == CHORD_CTRL('g'))) {
        selection->shape = SELECT_NOTHING;
    } else {
        return false;
    }
    copy_follow_cursor(copy);
    return true;
}

static void act(struct copy *copy, uint32_t chord)
{
    if (chord == '/' || chord == '?' || chord == CHORD_CTRL('s') || chord == CHORD_CTRL('r')) {
        search_ask(copy, chord == '?' || chord == CHORD_CTRL('r'));
    } else if (chord == 'n' || chord == 'N') {
        search_on(copy, copy->search.backward == (chord == 'n'));
    } else if (chord == 'f' || chord == 'F' || chord == 't' || chord == 'T') {
        copy->jump = chord;
    } else if (chord == 'D' || chord == CHORD_CTRL('k')) {
        copy_select(copy, COPY_CHARACTERS);
        motion_apply(copy, MOTION_LINE_END);
        copy_finish(copy);
    } else if (chord_accepts(chord) || chord == 'y' || chord == CHORD_ALT('w') ||
               chord == CHORD_CTRL('w')) {
        copy_finish(copy);
    } else if (chord == 'q' || chord_cancels(chord)) {
        copy_leave(copy);
    }
}

void copy_take(struct copy *copy, const struct vt_input *input)
{
    copy_take_chord(copy, copy->ui->config->vi_keys ? as_vi(chord_of(input)) : chord_of(input));
}

void copy_take_chord(struct copy *copy, uint32_t chord)
{
    const uint32_t jump = copy->jump;
    const int count = copy->count;
    copy->jump = 0;
    copy->count = 0;
    copy->search.failed = false;
    if (chord == 0)
        return;
    if (jump)
        motion_jump(copy, chord, jump == 'f' || jump == 't', jump == 't' || jump == 'T');
    else if (chord >= (count > 0 ? '0' : '1') && chord <= '9')
        copy->count = SMALLER(count * 10 + (int)(chord - '0'), COUNT_MAX);
    else if (!shape_selection(copy, chord) && !move(copy, chord, LARGER(count, 1)))
        act(copy, chord);
}
