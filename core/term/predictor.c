#include "core/term/predictor.h"

#include "core/base/clock.h"
#include "core/term/typed_line.h"
#include "core/vt/unicode.h"

#include <ctype.h>

enum {
    STROKES_MAX = 64,
    ECHO_MS = 250, /* after the host has a key: then it is not going to be echoed */
    OWED_MS = 2000,
    OWED_SLOTS = 128,
    UNPREDICTABLE = 0,
};

struct stroke {
    uint64_t number;
    uint32_t code; /* printable, VT_KEY_BACKSPACE or UNPREDICTABLE */
    int64_t due;   /* CLOCK_NEVER until the host has it */
};

enum trust {
    TRUST_NONE,
    TRUST_DOUBT, /* the last frame was not as foretold, but may have caught the program mid-way */
    TRUST_FULL,
};

struct predictor {
    struct stroke strokes[STROKES_MAX]; /* not yet seen echoed, oldest first */
    size_t count;
    int64_t typed_at;
    /* Until when a letter that shows may be the late echo of one that was given up on. */
    int64_t owed_until[OWED_SLOTS];

    enum trust trust;
    enum sync_tty tty;
    struct typed_line anchor; /* as last confirmed */
    struct vt_style style;    /* of typed text */
    int floor;                /* the column before which the prompt may begin */
    struct typed_line last;   /* as the last frame had it */
    struct typed_line now;
    struct typed_line trial;
};

struct predictor *predictor_new(void)
{
    return MEM_NEW(struct predictor);
}

void predictor_free(struct predictor *predictor)
{
    vt_row_free(&predictor->anchor.row);
    vt_row_free(&predictor->last.row);
    vt_row_free(&predictor->now.row);
    vt_row_free(&predictor->trial.row);
    free(predictor);
}

static void drop(struct predictor *predictor, size_t count)
{
    predictor->count -= count;
    memmove(predictor->strokes, predictor->strokes + count,
            predictor->count * sizeof(struct stroke));
}

static void give_up(struct predictor *predictor, size_t count, int64_t now)
{
    for (size_t i = 0; i < count; i++)
        predictor->owed_until[predictor->strokes[i].code % OWED_SLOTS] = now + OWED_MS;
    drop(predictor, count);
    predictor->trust = count > 0 ? TRUST_NONE : predictor->trust;
}

static void expire(struct predictor *predictor, int64_t now)
{
    size_t count = 0;
    while (count < predictor->count && predictor->strokes[count].due <= now)
        count++;
    give_up(predictor, count, now);
}

static uint32_t code_of(const struct vt_input *input)
{
    const uint32_t code = input->key.code;
    if (input->kind != VT_INPUT_KEY || input->key.modifiers != 0 || code >= VT_KEY_UP)
        return UNPREDICTABLE;
    return code == VT_KEY_BACKSPACE || vt_code_simple_width(code) > 0 ? code : UNPREDICTABLE;
}

void predictor_input(struct predictor *predictor, uint64_t number, const struct vt_input *input,
                     int64_t now)
{
    if (input->kind == VT_INPUT_FOCUS ||
        (input->kind == VT_INPUT_MOUSE && input->mouse.action == VT_MOUSE_MOVE))
        return;
    expire(predictor, now);
    if (predictor->tty == SYNC_TTY_LINE && now - predictor->typed_at >= PREDICTOR_LINE_TRUST_MS)
        predictor->trust = TRUST_NONE;
    predictor->typed_at = now;
    for (size_t i = 0; input->kind <= VT_INPUT_PASTE && i < input->size; i++)
        predictor->owed_until[(uint8_t)input->text[i] % OWED_SLOTS] = now + OWED_MS;
    if (predictor->count == STROKES_MAX)
        give_up(predictor, 1, now);
    predictor->strokes[predictor->count++] = (struct stroke){number, code_of(input), CLOCK_NEVER};
}

void predictor_taken(struct predictor *predictor, uint64_t number, int64_t now)
{
    for (size_t i = 0; i < predictor->count && predictor->strokes[i].number <= number; i++)
        predictor->strokes[i].due = SMALLER(predictor->strokes[i].due, now + ECHO_MS);
}

static bool apply(struct predictor *predictor, uint32_t code)
{
    struct typed_line *line = &predictor->trial;
    if (code == VT_KEY_BACKSPACE)
        return line->x > predictor->floor && typed_line_rub_out(line, predictor->style);
    return code != UNPREDICTABLE && typed_line_insert(line, code, predictor->style);
}

static void confirm(struct predictor *predictor, size_t count)
{
    const struct typed_line *line = &predictor->now;
    if (count > 0 && line->x > predictor->floor) {
        predictor->style = line->row.cells[line->x - 1].style;
        predictor->style.link = 0;
    }
    drop(predictor, count);
    typed_line_copy(&predictor->anchor, line);
    predictor->trust = TRUST_FULL;
}

/* "a", Backspace leaves a line as it was, so the host's word says how many keys a frame has seen.
 */
static bool follow_trusted(struct predictor *predictor, uint64_t reflected)
{
    const struct typed_line *line = &predictor->now;
    bool found = false;
    size_t seen = 0;
    typed_line_copy(&predictor->trial, &predictor->anchor);
    for (size_t count = 0;; count++) {
        const bool is_alike = predictor->trial.x == line->x &&
                              typed_line_starts_alike(&predictor->trial, line, line->x);
        if (is_alike && (!found || predictor->strokes[count - 1].number <= reflected)) {
            found = true;
            seen = count;
        }
        if (count == predictor->count || !apply(predictor, predictor->strokes[count].code))
            break;
    }
    if (found)
        confirm(predictor, seen);
    return found;
}

/* Not what a prompt might show in the place of each key of a password. */
static bool is_telling(uint32_t code)
{
    if (code < 0x80)
        return (isalnum((int)code) && tolower((int)code) != 'x') || code == '/';
    return (code > 0xd7 && code < 0x2000) || vt_code_is_common_wide(code);
}

/* A cursor that moves over a letter that was there already is no echo. */
static bool is_evidence(const struct predictor *predictor, uint32_t code, int x, int64_t now)
{
    const struct vt_cell before = vt_row_cell(&predictor->last.row, x);
    const struct vt_cell after = vt_row_cell(&predictor->now.row, x);
    const bool is_new = before.content != after.content ||
                        (typed_line_is_faint(&before) && !typed_line_is_faint(&after));
    return is_new && is_telling(code) && predictor->owed_until[code % OWED_SLOTS] <= now;
}

/* Whether the cursor has moved over just the keys that end with the one before `end`. */
static bool was_echoed(const struct predictor *predictor, size_t end, int64_t now)
{
    bool has_evidence = false;
    int x = predictor->now.x;
    while (end > 0 && x > predictor->last.x) {
        const uint32_t code = predictor->strokes[--end].code;
        x -= vt_code_simple_width(code);
        if (code == VT_KEY_BACKSPACE || x < 0 ||
            (predictor->now.row.cells[x].content & ~(uint32_t)VT_CELL_WIDE) != code)
            return false;
        has_evidence |= is_evidence(predictor, code, x, now);
    }
    return has_evidence && x == predictor->last.x;
}

static void find_echo(struct predictor *predictor, uint64_t reflected, int64_t now)
{
    const struct typed_line *last = &predictor->last;
    if (last->y != predictor->now.y || !typed_line_starts_alike(last, &predictor->now, last->x))
        return;
    for (size_t end = predictor->count; end > 0; end--) {
        if (predictor->strokes[end - 1].number > reflected || !was_echoed(predictor, end, now))
            continue;
        const bool is_same_line =
            predictor->anchor.row.length > 0 && predictor->anchor.y == last->y &&
            predictor->floor < last->x &&
            typed_line_starts_alike(&predictor->anchor, last, predictor->floor + 1);
        predictor->floor = is_same_line ? predictor->floor : last->x;
        memset(predictor->owed_until, 0, sizeof(predictor->owed_until));
        confirm(predictor, end);
        return;
    }
}

/* Up to the last key of unknown effect that the frame reflects. */
static size_t count_passed(const struct predictor *predictor, uint64_t reflected)
{
    size_t passed = 0;
    for (size_t i = 0; i < predictor->count && predictor->strokes[i].number <= reflected; i++)
        passed = predictor->strokes[i].code == UNPREDICTABLE ? i + 1 : passed;
    return passed;
}

void predictor_frame(struct predictor *predictor, const struct vt_screen *screen,
                     const struct sync_echo *echo, int64_t now)
{
    const bool echoes = echo->tty == SYNC_TTY_RAW || echo->tty == SYNC_TTY_LINE;
    typed_line_take(&predictor->now, screen);
    if (echo->tty != predictor->tty || predictor->now.row.length != predictor->last.row.length)
        predictor->trust = TRUST_NONE;
    predictor->tty = echo->tty;
    if (predictor->trust != TRUST_NONE && !follow_trusted(predictor, echo->reflected))
        predictor->trust = TRUST_DOUBT;
    give_up(predictor, count_passed(predictor, echo->reflected), now);
    if (predictor->trust != TRUST_FULL && echoes)
        find_echo(predictor, echo->reflected, now);
    const struct typed_line spare = predictor->last;
    predictor->last = predictor->now;
    predictor->now = spare;
}

bool predictor_predict(struct predictor *predictor, int64_t now, struct prediction *prediction)
{
    expire(predictor, now);
    size_t count = 0;
    if (predictor->trust != TRUST_FULL || predictor->count == 0)
        return false;
    typed_line_copy(&predictor->trial, &predictor->anchor);
    while (count < predictor->count && apply(predictor, predictor->strokes[count].code))
        count++;
    if (count < predictor->count) { /* the one that failed has spoilt the line */
        typed_line_copy(&predictor->trial, &predictor->anchor);
        for (size_t i = 0; i < count; i++)
            apply(predictor, predictor->strokes[i].code);
    }
    if (count > 0)
        *prediction = (struct prediction){&predictor->trial.row, predictor->trial.x,
                                          predictor->strokes[0].due};
    return count > 0;
}
