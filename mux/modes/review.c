#include "mux/modes/review.h"

#include "client/history/wording.h"
#include "mux/modes/chord.h"
#include "mux/modes/locations.h"
#include "mux/modes/review_feed.h"
#include "mux/tty/line.h"

#include <inttypes.h>
#include <string.h>

enum { AUTHOR_END = 44, PATHS_SHOWN = 8, LIST_SHARE = 3, WHEEL_ROWS = 3, SIDEWAYS = 20 };

#define HINTS "Enter files   Space, b scroll   u undo   e edit   r reload   q closes"

enum question { ASKS_NOTHING, ASKS_UNDO, ASKS_FORCE };

struct row {
    const struct logged_step *step;
    struct review_subject subject; /* borrowed */
};

struct review {
    struct sandbox *sandbox;
    struct review_feed *feed;
    struct review_subject selected;
    uint64_t unfolded; /* the step whose files are listed */
    enum question question;

    struct row *rows; /* made anew for each frame and each key */
    size_t capacity;
    int count;
    int index;
    int list_top;
    int list_height;
    int diff_top;
    int diff_left;
    int diff_height;
};

void review_show(struct ui *ui, struct sandbox *sandbox)
{
    struct review *review = MEM_NEW(struct review);
    *review = (struct review){.sandbox = sandbox, .feed = review_feed_open(ui, sandbox)};
    mode_open(ui, &review_mode, review, NULL);
}

static void select_at(struct review *review, int index)
{
    if (review->count == 0)
        return;
    review->index = rect_clamp(index, 0, review->count - 1);
    const struct review_subject *subject = &review->rows[review->index].subject;
    if (review_subject_equals(subject, &review->selected))
        return;
    review_subject_set(&review->selected, subject);
    review->diff_top = review->diff_left = 0;
    review->question = ASKS_NOTHING;
}

static void add_row(struct review *review, const struct logged_step *step, char *path)
{
    review->rows =
        mem_grow(review->rows, &review->capacity, (size_t)review->count + 1, sizeof *review->rows);
    review->rows[review->count] = (struct row){step, {step->about.id, path}};
    if (review_subject_equals(&review->rows[review->count].subject, &review->selected))
        review->index = review->count;
    review->count++;
}

/* It opens on the newest agent's step, with its files. */
static void make_rows(struct review *review)
{
    const struct reply *log = &review->feed->log;
    review->count = 0;
    for (size_t i = 0; i < log->step_count; i++) {
        const struct logged_step *step = &log->steps[i];
        if (!review->selected.step && step->about.author == AUTHOR_AGENT)
            review->selected.step = review->unfolded = step->about.id;
        add_row(review, step, NULL);
        for (size_t j = 0; step->about.id == review->unfolded && j < step->paths.count; j++)
            add_row(review, step, step->paths.items[j]);
    }
    select_at(review, review->index);
}

/* ---- Keys */

static void fold(struct review *review)
{
    review->unfolded = review->unfolded == review->selected.step ? 0 : review->selected.step;
    review_subject_set(&review->selected, &(struct review_subject){review->selected.step, NULL});
}

/* At the first change that is in view. */
static void edit(struct ui *ui, const struct review *review)
{
    const struct review_diff *diff = &review->feed->diff;
    struct review_line at = {.path = review->selected.path, .number = 1};
    for (size_t i = (size_t)review->diff_top;
         review_subject_equals(&diff->subject, &review->selected) && i < diff->count; i++) {
        if (diff->lines[i].kind >= PATCH_ADDED) {
            at = diff->lines[i];
            break;
        }
    }
    if (!at.path) {
        messages_show(ui->display, "Select a file first");
        return;
    }
    locations_edit(ui, review->sandbox, at.path, at.number);
    mode_close(mode_at(ui, MODE_OVER_PANES, NULL));
}

static bool scroll(struct review *review, uint32_t chord)
{
    const int page = LARGER(review->diff_height - 1, 1);
    const struct {
        uint32_t chords[2];
        int *position;
        int distance;
    } moves[] = {
        {{' ', VT_KEY_PAGE_DOWN}, &review->diff_top, page},
        {{'b', VT_KEY_PAGE_UP}, &review->diff_top, -page},
        {{'J', CHORD_CTRL('e')}, &review->diff_top, 1},
        {{'K', CHORD_CTRL('y')}, &review->diff_top, -1},
        {{'l', VT_KEY_RIGHT}, &review->diff_left, SIDEWAYS},
        {{'h', VT_KEY_LEFT}, &review->diff_left, -SIDEWAYS},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (chord == moves[i].chords[0] || chord == moves[i].chords[1]) {
            *moves[i].position = LARGER(*moves[i].position + moves[i].distance, 0);
            return true;
        }
    }
    return false;
}

static void take_mouse(struct review *review, const struct vt_mouse *mouse)
{
    const int wheel = (mouse->button == VT_WHEEL_DOWN) - (mouse->button == VT_WHEEL_UP);
    const int index = review->list_top + mouse->row - 1;
    if (mouse->row > review->list_height)
        review->diff_top = LARGER(review->diff_top + wheel * WHEEL_ROWS, 0);
    else if (wheel)
        select_at(review, review->index + wheel);
    else if (mouse->row > 0 && index == review->index)
        fold(review);
    else if (mouse->row > 0)
        select_at(review, index);
}

static void take_answer(struct ui *ui, struct review *review, uint32_t chord)
{
    if (chord == 'y' &&
        !review_feed_undo(review->feed, &review->selected, review->question == ASKS_FORCE))
        messages_show(ui->display, "Another undo is still under way");
    review->question = ASKS_NOTHING;
}

static void take(struct mode *mode, const struct vt_input *input)
{
    struct review *review = mode->state;
    const uint32_t chord = chord_of(input);
    make_rows(review);
    if (review->question != ASKS_NOTHING)
        take_answer(mode->ui, review, chord);
    else if (chord == 'q' || chord_cancels(chord))
        mode_close(mode);
    else if (chord == 'r')
        review_feed_reload(review->feed);
    else if (review->count == 0 || scroll(review, chord))
        return;
    else if (input->kind == VT_INPUT_MOUSE)
        take_mouse(review, &input->mouse);
    else if (chord == 'j' || chord == VT_KEY_DOWN || chord == 'k' || chord == VT_KEY_UP)
        select_at(review, review->index + (chord == 'j' || chord == VT_KEY_DOWN ? 1 : -1));
    else if (chord == 'g' || chord == VT_KEY_HOME || chord == 'G' || chord == VT_KEY_END)
        select_at(review, chord == 'g' || chord == VT_KEY_HOME ? 0 : review->count);
    else if (chord_accepts(chord))
        fold(review);
    else if (chord == 'u' || chord == 'U')
        review->question = chord == 'u' ? ASKS_UNDO : ASKS_FORCE;
    else if (chord == 'e')
        edit(mode->ui, review);
}

/* ---- Drawing */

static void compose_step(const struct logged_step *step, struct line *line)
{
    char *time = wording_time(&step->about), *author = wording_author(&step->about);
    char *paths = wording_paths(&step->paths, step->about.path_count, PATHS_SHOWN);
    line_add(line, TONE_FAINT, "%5" PRIu64 "  %s  ", step->about.id, time);
    line_add(line, TONE_STRONG, "%s ", author);
    line_add(line, TONE_NOTABLE, "%s ", wording_state(&step->about));
    line_pad(line, TONE_PLAIN, AUTHOR_END);
    line_add(line, TONE_PLAIN, "%s", paths);
    free(paths);
    free(author);
    free(time);
}

static void draw_list(struct review *review, struct tty *tty, int y)
{
    const int height = review->list_height;
    /* The row after the selected one stays in view, since that is where its files unfold. */
    const int last = review->index + (height > 1);
    review->list_top = rect_clamp(review->list_top, last - height + 1, review->index);
    review->list_top = rect_clamp(review->list_top, 0, review->count - height);
    for (int i = review->list_top; i < SMALLER(review->count, review->list_top + height); i++) {
        const struct row *row = &review->rows[i];
        struct line line = {0};
        if (row->subject.path)
            line_add(&line, TONE_PLAIN, "         %s", row->subject.path);
        else
            compose_step(row->step, &line);
        line_pad(&line, TONE_PLAIN, tty->columns);
        for (size_t j = 0; i == review->index && j < line.count; j++)
            line.spans[j].tone = TONE_SELECTED;
        line_draw(&line, tty->chrome, y + i - review->list_top, tty->columns);
        line_free(&line);
    }
}

static const char *skip_characters(const char *text, int count)
{
    for (; *text && count > 0; count--) {
        do
            text++;
        while ((*text & 0xc0) == 0x80);
    }
    return text;
}

static void draw_diff(struct ui *ui, struct review *review, int y)
{
    static const enum tone tones[] = {[PATCH_HEADER] = TONE_STRONG,
                                      [PATCH_HUNK] = TONE_NOTABLE,
                                      [PATCH_CONTEXT] = TONE_PLAIN,
                                      [PATCH_ADDED] = TONE_GOOD,
                                      [PATCH_REMOVED] = TONE_BAD};
    const struct review_diff *diff = &review->feed->diff;
    const int count = (int)diff->count;
    review->diff_top = rect_clamp(review->diff_top, 0, count - review->diff_height);
    for (int i = review->diff_top; i < SMALLER(count, review->diff_top + review->diff_height);
         i++) {
        const char *text = skip_characters(diff->lines[i].text, review->diff_left);
        chrome_text(ui->tty->chrome, 0, y + i - review->diff_top, ui->tty->columns,
                    tones[diff->lines[i].kind], text);
        shown_add(&ui->display->shown, text, strlen(text));
    }
}

static void draw_rule(const struct review *review, struct tty *tty, int y, bool has_diff)
{
    const int count = (int)review->feed->diff.count;
    struct line line = {0};
    if (has_diff && count > review->diff_height)
        line_add(&line, TONE_FAINT, "-- lines %d to %d of %d ", review->diff_top + 1,
                 review->diff_top + review->diff_height, count);
    while (line.width < tty->columns)
        line_add(&line, TONE_FAINT, "----------");
    line_draw(&line, tty->chrome, y, tty->columns);
    line_free(&line);
}

static void draw_frame(const struct review *review, struct tty *tty, struct rect area)
{
    struct line title = {0}, hints = {0};
    line_add(&title, TONE_STRONG, "History of %s", sandbox_title(review->sandbox));
    line_draw(&title, tty->chrome, area.y, tty->columns);
    if (review->question == ASKS_NOTHING)
        line_add(&hints, TONE_FAINT, HINTS);
    else
        line_add(&hints, TONE_NOTABLE, "Undo step %" PRIu64 "%s? (y/n)%s%s", review->selected.step,
                 review->question == ASKS_FORCE ? ", overwriting later changes" : "",
                 review->selected.path ? " Only " : "",
                 review->selected.path ? review->selected.path : "");
    line_draw(&hints, tty->chrome, area.y + area.height - 1, tty->columns);
    line_free(&hints);
    line_free(&title);
}

static void draw_emptiness(const struct review_feed *feed, struct tty *tty, struct rect area)
{
    const char *text = feed->log_count > 0 ? "Nothing has changed yet." : "Asking...";
    struct strings rows = {0};
    chrome_wrap(feed->problem.code ? feed->problem.text : text, tty->columns, area.height - 2,
                &rows);
    for (size_t i = 0; i < rows.count; i++)
        chrome_text(tty->chrome, 0, area.y + 1 + (int)i, tty->columns, TONE_FAINT, rows.items[i]);
    strings_free(&rows);
}

static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    struct review *review = mode->state;
    struct tty *tty = mode->ui->tty;
    make_rows(review);
    review->list_height = SMALLER(review->count, LARGER((area.height - 2) / LIST_SHARE, 1));
    review->diff_height = LARGER(area.height - 3 - review->list_height, 0);
    if (area.height > 3 && review->count > 0) {
        const int rule = area.y + 1 + review->list_height;
        const bool has_diff = review_feed_want(review->feed, &review->selected);
        draw_list(review, tty, area.y + 1);
        if (has_diff)
            draw_diff(mode->ui, review, rule + 1);
        draw_rule(review, tty, rule, has_diff);
    } else if (area.height > 3) {
        draw_emptiness(review->feed, tty, area);
    }
    draw_frame(review, tty, area);
    return (struct tty_cursor){0};
}

static void release(void *state)
{
    struct review *review = state;
    review_feed_close(review->feed);
    free(review->selected.path);
    free(review->rows);
    free(review);
}

const struct mode_kind review_mode = {
    .name = "review",
    .place = MODE_OVER_PANES,
    .take = take,
    .draw = draw,
    .release = release,
    .keys =
        (const struct mode_key[]){
            {"Up Down k j", "Select a step or a file"},
            {"Enter", "Show or hide a step's files"},
            {"Space b J K Left Right", "Scroll the diff"},
            {"u U", "Undo the step or file; also over later changes"},
            {"e", "Open the file in your editor"},
            {"r q", "Read the steps again; close"},
            {0},
        },
};
