#include "mux/dialog/menu.h"

#include "mux/dialog/field.h"
#include "mux/input/chord.h"
#include "mux/state.h"
#include "mux/window.h"

enum { WHEEL_ROWS = 3 };

struct menu {
    const struct menu_kind *kind;
    void *context;
    struct pane *about;
    struct field filter;
    struct strings words; /* of the filter */
    bool filtering;

    struct menu_entry *entries;
    size_t capacity;
    int count;
    int top;
    int rows; /* of entries, when last drawn */
    int selected;
    bool has_choice; /* the user has moved to, or has seen, this entry: */
    void *chosen_item;
    uint64_t chosen_number;
};

static void free_entry(struct menu_entry *entry)
{
    line_free(&entry->line);
    free(entry->detail);
}

static void drop_entries(struct menu *menu)
{
    while (menu->count > 0)
        free_entry(&menu->entries[--menu->count]);
    strings_free(&menu->words);
}

void menu_close(struct mux *mux)
{
    struct menu *menu = mux->menu;
    if (!menu)
        return;
    mux->menu = NULL;
    if (menu->kind->release)
        menu->kind->release(menu->context);
    drop_entries(menu);
    free(menu->entries);
    buf_free(&menu->filter.text);
    free(menu);
    window_arrange(mux);
    condition_signal(&mux->turned);
}

void menu_open(struct mux *mux, const struct menu_kind *kind, void *context, struct pane *about)
{
    menu_close(mux);
    mux->menu = MEM_NEW(struct menu);
    *mux->menu = (struct menu){
        .kind = kind, .context = context, .about = about, .filtering = kind->filters_at_once};
    window_arrange(mux);
}

void menu_forget_pane(struct mux *mux, const struct pane *pane)
{
    if (mux->menu && mux->menu->about == pane)
        menu_close(mux);
}

const char *menu_filter(struct mux *mux)
{
    return buf_text(&mux->menu->filter.text);
}

static bool mentions(const struct menu_entry *entry, const char *word)
{
    for (size_t i = 0; i < entry->line.count; i++) {
        if (strcasestr(entry->line.spans[i].text, word))
            return true;
    }
    return false;
}

void menu_add(struct menu *menu, struct menu_entry entry)
{
    for (size_t i = 0; i < menu->words.count && !entry.unfiltered; i++) {
        if (!mentions(&entry, menu->words.items[i])) {
            free_entry(&entry);
            return;
        }
    }
    if (menu->has_choice && entry.item == menu->chosen_item && entry.number == menu->chosen_number)
        menu->selected = menu->count;
    menu->entries =
        mem_grow(menu->entries, &menu->capacity, (size_t)menu->count + 1, sizeof(entry));
    menu->entries[menu->count++] = entry;
}

void menu_select(struct mux *mux, void *item, uint64_t number)
{
    mux->menu->has_choice = true;
    mux->menu->chosen_item = item;
    mux->menu->chosen_number = number;
}

static void select_at(struct mux *mux, int index)
{
    struct menu *menu = mux->menu;
    menu->selected = rect_clamp(index, 0, menu->count - 1);
    if (menu->count > 0)
        menu_select(mux, menu->entries[menu->selected].item, menu->entries[menu->selected].number);
}

/* Returns the selected entry, or NULL. */
static const struct menu_entry *refill(struct mux *mux)
{
    struct menu *menu = mux->menu;
    drop_entries(menu);
    strings_split(&menu->words, menu_filter(mux), ' ');
    menu->kind->fill(mux, menu, menu->context);
    menu->selected = rect_clamp(menu->selected, 0, menu->count - 1);
    if (menu->count == 0)
        return NULL;
    if (menu->has_choice || !menu->entries[menu->selected].unfiltered)
        select_at(mux, menu->selected);
    return &menu->entries[menu->selected];
}

static int distance_for(const struct menu *menu, uint32_t chord)
{
    const bool letters = !menu->filtering;
    if (chord == VT_KEY_DOWN || chord == CHORD_CTRL('n') || (letters && chord == 'j'))
        return 1;
    if (chord == VT_KEY_UP || chord == CHORD_CTRL('p') || (letters && chord == 'k'))
        return -1;
    if (chord == VT_KEY_PAGE_DOWN || (letters && chord == ' '))
        return menu->rows;
    if (chord == VT_KEY_PAGE_UP)
        return -menu->rows;
    if (chord == VT_KEY_END || (letters && chord == 'G'))
        return menu->count;
    return chord == VT_KEY_HOME || (letters && chord == 'g') ? -menu->count : 0;
}

static void take_mouse(struct mux *mux, const struct vt_mouse *mouse)
{
    struct menu *menu = mux->menu;
    const int index = menu->top + mouse->row - 1;
    if (mouse->button == VT_WHEEL_UP || mouse->button == VT_WHEEL_DOWN)
        select_at(mux, menu->selected + (mouse->button == VT_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS));
    else if (mouse->row < 1 || mouse->row > menu->rows || index >= menu->count)
        return;
    else if (index == menu->selected)
        menu->kind->take(mux, &menu->entries[index], VT_KEY_ENTER);
    else
        select_at(mux, index);
}

void menu_take(struct mux *mux, const struct vt_input *input)
{
    struct menu *menu = mux->menu;
    const struct menu_entry *entry = refill(mux);
    const uint32_t chord = chord_accepts(chord_of(input)) ? VT_KEY_ENTER : chord_of(input);
    const bool is_text = chord == 0 || (chord >= ' ' && chord < VT_KEY_UP);
    mux_redraw(mux);
    if (input->kind == VT_INPUT_MOUSE) {
        take_mouse(mux, &input->mouse);
    } else if (distance_for(menu, chord) != 0) {
        select_at(mux, menu->selected + distance_for(menu, chord));
    } else if (chord_cancels(chord) || (chord == 'q' && !menu->filtering)) {
        menu_close(mux);
    } else if (!(menu->filtering && is_text) && menu->kind->take(mux, entry, chord)) {
        return;
    } else if (!menu->filtering) {
        menu->filtering = chord == '/';
    } else if (field_take(&menu->filter, input)) {
        menu->selected = 0;
        menu->has_choice = false;
    }
}

/* Draws at most `most` rows of it, the last just above `bottom`. Returns the first's. */
static int draw_above(struct tty *tty, const char *text, int bottom, int most, enum tone tone)
{
    struct strings rows = {0};
    chrome_wrap(text, tty->columns, most, &rows);
    const int top = bottom - (int)rows.count;
    for (size_t i = 0; i < rows.count; i++)
        chrome_text(tty->chrome, 0, top + (int)i, tty->columns, tone, rows.items[i]);
    strings_free(&rows);
    return top;
}

static struct tty_cursor draw_heading(struct menu *menu, struct tty *tty)
{
    struct line line = {0};
    struct tty_cursor cursor = {.visible = menu->filtering};
    line_add(&line, TONE_STRONG, "%s", menu->kind->title);
    if (menu->filtering) {
        line_add(&line, TONE_FAINT, "  filter: ");
        cursor.x = field_compose(&menu->filter, &line, TONE_PLAIN, tty->columns);
    }
    line_draw(&line, tty->chrome, 0, tty->columns);
    line_free(&line);
    return cursor;
}

static void draw_entries(struct menu *menu, struct tty *tty)
{
    menu->top = rect_clamp(menu->top, menu->selected - menu->rows + 1, menu->selected);
    menu->top = rect_clamp(menu->top, 0, menu->count - menu->rows);
    for (int i = menu->top; i < SMALLER(menu->count, menu->top + menu->rows); i++) {
        struct line *line = &menu->entries[i].line;
        line_pad(line, TONE_PLAIN, tty->columns);
        for (size_t j = 0; i == menu->selected && j < line->count; j++)
            line->spans[j].tone = TONE_SELECTED;
        line_draw(line, tty->chrome, 1 + i - menu->top, tty->columns);
    }
    if (menu->count == 0 && menu->rows > 0)
        chrome_text(tty->chrome, 1, 1, tty->columns, TONE_FAINT,
                    menu->filter.text.length > 0 ? "Nothing matches." : menu->kind->when_empty);
}

struct tty_cursor menu_draw(struct mux *mux)
{
    struct menu *menu = mux->menu;
    struct tty *tty = &mux->tty;
    const struct menu_entry *entry = refill(mux);
    int bottom = draw_above(tty, menu->kind->hints, tty->rows - 1, tty->rows / 4, TONE_FAINT);
    if (entry && entry->detail)
        bottom = draw_above(tty, entry->detail, bottom, (bottom - 1) / 2, TONE_PLAIN);
    menu->rows = LARGER(bottom - 1, 0);
    draw_entries(menu, tty);
    return draw_heading(menu, tty);
}
