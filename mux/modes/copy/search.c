#include "mux/modes/copy/copy_internal.h"

#include "mux/modes/chord.h"
#include "mux/modes/prompt.h"

enum { LINES_AT_A_TIME = 20000 };

void search_ask(struct copy *copy, bool backward)
{
    struct search *search = &copy->search;
    free(search->earlier_text);
    *search = (struct search){.earlier_text = search->text,
                              .backward = backward,
                              .start = copy->cursor,
                              .start_top = copy->top};
    mode_open(copy->ui, &search_mode, MEM_NEW(struct field), copy->pane);
}

static void run(struct copy *copy, bool backward)
{
    struct search *search = &copy->search;
    search->running = search->text && *search->text;
    search->runs_backward = backward;
    search->came_round = search->failed = false;
    search->from = copy->cursor;
    search->line = copy->cursor.line;
    search_continue(copy);
}

static void go_back(struct copy *copy)
{
    copy->cursor = copy->search.start;
    copy->top = copy->search.start_top;
    copy_follow_cursor(copy);
}

static void search_for(struct copy *copy, const char *text)
{
    free(copy->search.text);
    copy->search.text = *text ? mem_string(text) : NULL;
    go_back(copy);
    run(copy, copy->search.backward);
}

void search_on(struct copy *copy, bool backward)
{
    if (!copy->search.text)
        copy->search.text = mem_string(copy->search.earlier_text);
    run(copy, backward);
}

static void search_end(struct copy *copy, bool accepted)
{
    if (!accepted)
        search_for(copy, "");
    else if (!copy->search.text)
        search_on(copy, copy->search.backward);
}

static bool find_nearest(struct search *search, struct logical_line *logical_line,
                         struct spot *found)
{
    bool any = false;
    for (ptrdiff_t at = logical_line_find(logical_line, search->text, 0); at >= 0;
         at = logical_line_find(logical_line, search->text, (size_t)at + 1)) {
        const struct spot spot = logical_line->spots[at];
        bool ahead = search->runs_backward ? spot_is_before(spot, search->from)
                                           : spot_is_before(search->from, spot);
        if ((ahead || search->came_round) && (search->runs_backward || !any)) {
            *found = spot;
            any = true;
        }
    }
    return any;
}

/* From one end of the history it goes on at the other, once. */
static void advance(struct copy *copy, const struct logical_line *logical_line)
{
    struct search *search = &copy->search;
    const uint64_t oldest = logical_line_oldest(copy->scrollback);
    const uint64_t end = scrollback_range(copy->scrollback).end;
    if (search->runs_backward ? logical_line->first > oldest : logical_line->end < end) {
        search->line = search->runs_backward ? logical_line->first - 1 : logical_line->end;
        return;
    }
    search->failed = search->came_round;
    search->running = !search->failed;
    search->came_round = true;
    search->line = search->runs_backward ? end - 1 : oldest;
}

static void show_match(struct copy *copy, struct spot spot)
{
    const uint64_t height = (uint64_t)copy->pane->area.height;
    copy->cursor = spot;
    if (spot.line <= copy->top || spot.line >= copy->top + height)
        copy->top = spot.line - SMALLER(spot.line, height / 2);
    copy->search.running = false;
    copy_follow_cursor(copy);
}

void search_continue(struct copy *copy)
{
    struct search *search = &copy->search;
    const uint64_t oldest = logical_line_oldest(copy->scrollback);
    struct logical_line logical_line = {0};
    struct spot found = {0};
    for (uint64_t done = 0; search->running; done += logical_line.end - logical_line.first) {
        search->line = LARGER(search->line, oldest);
        if (done > LINES_AT_A_TIME) {
            display_redraw_at(copy->ui->display, clock_ms() + 1);
            break;
        }
        if (!logical_line_read(&logical_line, copy->scrollback, search->line)) {
            scrollback_line(copy->scrollback, oldest); /* asks for all the rest */
            break;
        }
        if (find_nearest(search, &logical_line, &found))
            show_match(copy, found);
        else
            advance(copy, &logical_line);
    }
    logical_line_free(&logical_line);
    display_redraw(copy->ui->display);
}

static void take(struct mode *mode, const struct vt_input *input)
{
    struct copy *copy = copy_of(mode->ui, mode->pane);
    struct field *field = mode->state;
    const uint32_t chord = chord_of(input);
    const size_t length = field->text.length;
    if (!copy) {
        mode_close(mode);
    } else if (chord_accepts(chord) || chord_cancels(chord)) {
        search_end(copy, chord_accepts(chord));
        mode_close(mode);
    } else if (chord == CHORD_CTRL('r') || chord == CHORD_CTRL('s')) {
        search_on(copy, chord == CHORD_CTRL('r'));
    } else if (field_take(field, input) && field->text.length != length) {
        search_for(copy, buf_text(&field->text));
    }
}

static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    const struct copy *copy = copy_of(mode->ui, mode->pane);
    const char *label = copy && copy->search.backward ? "(search up) " : "(search down) ";
    return prompt_draw(mode->ui, label, mode->state, area);
}

static void release(void *state)
{
    struct field *field = state;
    buf_free(&field->text);
    free(field);
}

const struct mode_kind search_mode = {
    .name = "search", .place = MODE_IN_BAR, .take = take, .draw = draw, .release = release};
