#include "mux/tty/line.h"

#include "core/base/text.h"
#include "mux/tty/pen.h"

#include <string.h>

static void drop_last(struct line *line)
{
    struct span *span = &line->spans[--line->count];
    line->width -= span->width;
    free(span->text);
    free(span->command);
}

void line_free(struct line *line)
{
    while (line->count > 0)
        drop_last(line);
    free(line->spans);
    *line = (struct line){0};
}

static void append(struct line *line, struct span span)
{
    line->spans = mem_grow(line->spans, &line->capacity, line->count + 1, sizeof(span));
    line->spans[line->count++] = span;
    line->width += span.width;
}

void line_add(struct line *line, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    append(line,
           (struct span){.text = text, .width = chrome_width(text, strlen(text)), .tone = tone});
}

void line_add_styled(struct line *line, struct vt_style style, const char *text)
{
    line_add(line, TONE_OWN, "%s", text);
    line->spans[line->count - 1].style = style;
}

void line_on_click(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line->spans[line->count - 1].command = mem_vformat(format, arguments);
    va_end(arguments);
}

void line_add_status(struct line *line, const struct term_status *status)
{
    static const enum tone TONES[] = {[TERM_IDLE] = TONE_PLAIN,
                                      [TERM_WORKING] = TONE_GOOD,
                                      [TERM_WAITING] = TONE_NOTABLE,
                                      [TERM_EXITED] = TONE_BAD};
    line_add(line, TONES[status->activity], "%-12s", term_status_word(status));
    line_add(line, TONE_FAINT, "%-9s ", *status->app ? status->app : status->program);
    line_add(line, status->activity == TERM_WAITING ? TONE_PLAIN : TONE_FAINT, "%s",
             status->message);
}

void line_pad(struct line *line, enum tone tone, int width)
{
    if (width > line->width)
        line_add(line, tone, "%*s", width - line->width, "");
}

void line_cut(struct line *line, int width)
{
    width = LARGER(width, 0);
    while (line->count > 0 && line->width - line->spans[line->count - 1].width >= width)
        drop_last(line);
    if (line->count > 0 && line->width > width) {
        line->spans[line->count - 1].width -= line->width - width;
        line->width = width;
    }
}

void line_join(struct line *line, struct line *tail)
{
    for (size_t i = 0; i < tail->count; i++)
        append(line, tail->spans[i]);
    tail->count = 0;
    line_free(tail);
}

bool line_equals(const struct line *a, const struct line *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = a->spans[i].tone == b->spans[i].tone && a->spans[i].width == b->spans[i].width &&
                vt_style_equal(&a->spans[i].style, &b->spans[i].style) &&
                text_equals(a->spans[i].text, b->spans[i].text);
    return equal;
}

const char *line_command_at(const struct line *line, int x)
{
    for (size_t i = 0; i < line->count; i++) {
        x -= line->spans[i].width;
        if (x < 0)
            return line->spans[i].command;
    }
    return NULL;
}

void line_draw(const struct line *line, struct chrome *chrome, int y, int columns)
{
    int x = 0;
    for (size_t i = 0; i < line->count && x < columns; i++) {
        const struct span *span = &line->spans[i];
        int end = SMALLER(x + span->width, columns);
        x = chrome_text(chrome, x, y, end, span->tone, span->text);
        chrome_text(chrome, x, y, end, span->tone, " "); /* where half a wide character was cut */
        x = end;
    }
}

void line_paint(const struct line *line, struct tty *tty, int x, int y, int end)
{
    end -= end == tty->columns && y == tty->rows - 1 && tty->abilities.corner_scrolls;
    struct pen pen = pen_start(&tty->abilities, &tty->frame, x, y);
    for (size_t i = 0; i < line->count && pen.x < end; i++) {
        const struct span *span = &line->spans[i];
        const int span_end = SMALLER(pen.x + span->width, end);
        pen_set_style(&pen, span->tone == TONE_OWN ? span->style : tty->looks[span->tone]);
        pen_put_text(&pen, span->text, strlen(span->text), span_end);
        pen_put_spaces(&pen, span_end);
    }
    pen_finish(&pen);
}
