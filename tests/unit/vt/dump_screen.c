/*
 * Shows what core/vt makes of its standard input: dump_screen COLUMNS ROWS. It prints the cursor,
 * then a line for each row, with each cell as text, colours, attributes and underline between tabs.
 */
#include "core/base/file.h"
#include "core/vt/vt.h"

#include <stdio.h>

static void print_row(const struct vt_row *row)
{
    for (int x = 0; x < row->length; x++) {
        const struct vt_style *style = &row->cells[x].style;
        char text[VT_CLUSTER_MAX + 1];
        if (vt_row_cell_text(row, &row->cells[x], text) > 0)
            printf("%s,%u,%u,%u,%u\t", text, style->foreground, style->background,
                   style->attributes, style->underline);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct buf output = {0};
    if (argc != 3 || file_read_fd(0, INT32_MAX, &output, NULL) < 0)
        return 2;
    struct vt *vt = vt_new((int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10), 0);
    vt_write(vt, output.data, output.length);
    const struct vt_screen *screen = vt_screen(vt);
    printf("%d %d\n", screen->cursor_column, screen->cursor_row);
    for (int y = 0; y < screen->rows; y++)
        print_row(screen->lines[y]);
    vt_free(vt);
    buf_free(&output);
    return 0;
}
