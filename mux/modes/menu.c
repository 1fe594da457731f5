#include "mux/modes/menu.h"

#include "mux/modes/chord.h"
#include "mux/modes/field.h"

enum { WHEEL_ROWS = 3 };

struct menu {
    const struct menu_kind *kind;
    void *context;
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

static void release(void *state)
{
    struct menu *menu = state;
    if (menu->kind->release)
        menu->kind->release(menu->context);
    drop_entries(menu);
    free(menu->entries);
    buf_free(&menu->filter.text);
    free(menu);
}

static struct menu *menu_of(const struct ui *ui)
{
    return mode_state(ui, &menu_mode, NULL);
}

void menu_close(struct ui *ui)
{
    mode_close(mode_at(ui, MODE_OVER_PANES, NULL));
}

void menu_open(struct ui *ui, const struct menu_kind *kind, void *context, struct pane *about)
{
    struct menu *menu = MEM_NEW(struct menu);
    *menu = (struct menu){.kind = kind, .context = context, .filtering = kind->filters_at_once};
    mode_open(ui, &menu_mode, menu, about);
}

const char *menu_filter(struct ui *ui)
{
    return buf_text(&menu_of(ui)->filter.text);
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

void menu_select(struct ui *ui, void *item, uint64_t number)
{
    menu_of(ui)->has_choice = true;
    menu_of(ui)->chosen_item = item;
    menu_of(ui)->chosen_number = number;
}

static void select_at(struct ui *ui, int index)
{
    struct menu *menu = menu_of(ui);
    menu->selected = rect_clamp(index, 0, menu->count - 1);
    if (menu->count > 0)
        menu_select(ui, menu->entries[menu->selected].item, menu->entries[menu->selected].number);
}

/* Returns the selected entry, or NULL. */
static const struct menu_entry *refill(struct ui *ui)
{
    struct menu *menu = menu_of(ui);
    drop_entries(menu);
    strings_split(&menu->words, menu_filter(ui), ' ');
    menu->kind->fill(ui, menu, menu->context);
    menu->selected = rect_clamp(menu->selected, 0, menu->count - 1);
    if (menu->count == 0)
        return NULL;
    if (menu->has_choice || !menu->entries[menu->selected].unfiltered)
        select_at(ui, menu->selected);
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

static void take_mouse(struct ui *ui, const struct vt_mouse *mouse)
{
    struct menu *menu = menu_of(ui);
    const int index = menu->top + mouse->row - 1;
    if (mouse->button == VT_WHEEL_UP || mouse->button == VT_WHEEL_DOWN)
        select_at(ui, menu->selected + (mouse->button == VT_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS));
    else if (mouse->row < 1 || mouse->row > menu->rows || index >= menu->count)
        return;
    else if (index == menu->selected)
        menu->kind->take(ui, &menu->entries[index], VT_KEY_ENTER);
    else
        select_at(ui, index);
}

static void take(struct mode *mode, const struct vt_input *input)
{
    struct ui *ui = mode->ui;
    struct menu *menu = menu_of(ui);
    const struct menu_entry *entry = refill(ui);
    const uint32_t chord = chord_accepts(chord_of(input)) ? VT_KEY_ENTER : chord_of(input);
    const bool is_text = chord == 0 || (chord >= ' ' && chord < VT_KEY_UP);
    if (input->kind == VT_INPUT_MOUSE) {
        take_mouse(ui, &input->mouse);
    } else if (distance_for(menu, chord) != 0) {
        select_at(ui, menu->selected + distance_for(menu, chord));
    } else if (chord_cancels(chord) || (chord == 'q' && !menu->filtering)) {
        menu_close(ui);
    } else if (!(menu->filtering && is_text) && menu->kind->take(ui, entry, chord)) {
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

static struct tty_cursor draw_heading(struct menu *menu, struct tty *tty, int y)
{
    struct line line = {0};
    struct tty_cursor cursor = {.visible = menu->filtering, .y = y};
    line_add(&line, TONE_STRONG, "%s", menu->kind->title);
    if (menu->filtering) {
        line_add(&line, TONE_FAINT, "  filter: ");
        cursor.x = field_compose(&menu->filter, &line, TONE_PLAIN, tty->columns);
    }
    line_draw(&line, tty->chrome, y, tty->columns);
    line_free(&line);
    return cursor;
}

static void draw_entries(struct menu *menu, struct tty *tty, int y)
{
    menu->top = rect_clamp(menu->top, menu->selected - menu->rows + 1, menu->selected);
    menu->top = rect_clamp(menu->top, 0, menu->count - menu->rows);
    for (int i = menu->top; i < SMALLER(menu->count, menu->top + menu->rows); i++) {
        struct line *line = &menu->entries[i].line;
        line_pad(line, TONE_PLAIN, tty->columns);
        for (size_t j = 0; i == menu->selected && j < line->count; j++)
            line->spans[j].tone = TONE_SELECTED;
        line_draw(line, tty->chrome, y + i - menu->top, tty->columns);
    }
    if (menu->count == 0 && menu->rows > 0)
        chrome_text(tty->chrome, 1, y, tty->columns, TONE_FAINT,
                    menu->filter.text.length > 0 ? "Nothing matches." : menu->kind->when_empty);
}

static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    struct ui *ui = mode->ui;
    struct menu *menu = menu_of(ui);
    struct tty *tty = ui->tty;
    const struct menu_entry *entry = refill(ui);
    int bottom =
        draw_above(tty, menu->kind->hints, area.y + area.height, tty->rows / 4, TONE_FAINT);
    if (entry && menu->kind->preview) {
        const int rows = LARGER(bottom - area.y - 2 - menu->count, (bottom - 1) / 2);
        char *preview = menu->kind->preview(ui, entry, rows);
        bottom = draw_above(tty, preview, bottom, rows, TONE_PLAIN);
        free(preview);
    } else if (entry && entry->detail) {
        bottom = draw_above(tty, entry->detail, bottom, (bottom - 1) / 2, TONE_PLAIN);
    }
    menu->rows = LARGER(bottom - area.y - 1, 0);
    draw_entries(menu, tty, area.y + 1);
    return draw_heading(menu, tty, area.y);
}

const struct mode_kind menu_mode = {
    .name = "menu", .place = MODE_OVER_PANES, .take = take, .draw = draw, .release = release};
