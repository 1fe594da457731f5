#include "core/vt/screen.h"

#include "core/vt/row_edit.h"

void vt_screen_clamp_size(int *columns, int *rows)
{
    *columns = SMALLER(LARGER(*columns, VT_COLUMNS_MIN), VT_COLUMNS_MAX);
    *rows = SMALLER(LARGER(*rows, 1), VT_ROWS_MAX);
}

void vt_screen_init(struct vt_screen *screen, int columns, int rows)
{
    *screen = (struct vt_screen){0};
    vt_screen_set_size(screen, columns, rows);
}

static void drop_rows_from(struct vt_screen *screen, int first)
{
    while (screen->rows > first) {
        struct vt_row *row = screen->lines[--screen->rows];
        vt_row_free(row);
        free(row);
    }
}

void vt_screen_free(struct vt_screen *screen)
{
    drop_rows_from(screen, 0);
    free((void *)screen->lines);
    buf_free(&screen->title.text);
    buf_free(&screen->notification.text);
    buf_free(&screen->clipboard.text);
    *screen = (struct vt_screen){0};
}

void vt_screen_set_size(struct vt_screen *screen, int columns, int rows)
{
    vt_screen_clamp_size(&columns, &rows);
    drop_rows_from(screen, rows);
    for (int y = 0; y < screen->rows; y++) {
        struct vt_row *row = screen->lines[y];
        if (row->length > columns) {
            vt_row_truncate(row, columns);
            row->stamp = ++screen->last_stamp;
        }
    }
    screen->lines = mem_resize((void *)screen->lines, (size_t)rows, sizeof(struct vt_row *));
    while (screen->rows < rows)
        screen->lines[screen->rows++] = mem_alloc(1, sizeof(struct vt_row));
    screen->columns = columns;
    screen->cursor_column = SMALLER(screen->cursor_column, columns - 1);
    screen->cursor_row = SMALLER(screen->cursor_row, rows - 1);
}

static void reverse(struct vt_row **first, struct vt_row **end)
{
    while (end - first > 1) {
        struct vt_row *row = *first;
        *first++ = *--end;
        *end = row;
    }
}

void vt_screen_rotate(struct vt_screen *screen, int top, int bottom, int count)
{
    struct vt_row **lines = screen->lines + top;
    int height = bottom - top + 1;
    if (count == 1) {
        struct vt_row *first = lines[0];
        memmove((void *)lines, (void *)(lines + 1), (size_t)(height - 1) * sizeof(struct vt_row *));
        lines[height - 1] = first;
        return;
    }
    int split = (count % height + height) % height;
    reverse(lines, lines + split);
    reverse(lines + split, lines + height);
    reverse(lines, lines + height);
}
