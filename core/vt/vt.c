
#include "core/vt/dispatch.h"
#include "core/vt/edit.h"

struct vt *vt_new(int columns, int rows, int history_lines)
{
    struct vt *vt = mem_alloc(1, sizeof(*vt));
    vt_screen_init(&vt->screen, columns, rows);
    vt_screen_init(&vt->hidden, columns, rows);
    vt->history = vt_history_new(0);
    vt->history_limit = (uint64_t)SMALLER(LARGER(history_lines, 0), VT_HISTORY_MAX);
    vt_full_reset(vt);
    return vt;
}

void vt_free(struct vt *vt)
{
    if (!vt)
        return;
    vt_screen_free(&vt->screen);
    vt_screen_free(&vt->hidden);
    vt_history_free(vt->history);
    for (int i = 0; i < VT_TITLE_STACK; i++)
        buf_free(&vt->titles[i]);
    buf_free(&vt->link);
    buf_free(&vt->notification_parts);
    vt_reports_clear(&vt->reports);
    buf_free(&vt->parser.string);
    buf_free(&vt->replies);
    free(vt);
}

void vt_publish(struct vt *vt)
{
    vt->screen.cursor_column = vt_column(vt);
    vt->screen.cursor_row = vt->cursor.y;
    vt->screen.history_first = vt_history_first(vt->history);
    vt->screen.history_end = vt_history_end(vt->history);
}

size_t vt_write_frame(struct vt *vt, const void *data, size_t size)
{
    size_t taken = size > 0 ? vt_parser_feed(vt, data, size) : 0;
    vt_publish(vt);
    return taken;
}

void vt_write(struct vt *vt, const void *data, size_t size)
{
    for (size_t taken = 0; taken < size;)
        taken += vt_write_frame(vt, (const char *)data + taken, size - taken);
}

void vt_clear_history(struct vt *vt)
{
    vt_edit_clear_history(vt);
    vt_publish(vt);
}

void vt_set_colors(struct vt *vt, const struct vt_colors *colors)
{
    vt->colors = *colors;
}

const struct vt_screen *vt_screen(const struct vt *vt)
{
    return &vt->screen;
}

const struct vt_history *vt_history(const struct vt *vt)
{
    return vt->history;
}

struct vt_reports *vt_reports(struct vt *vt)
{
    return &vt->reports;
}

struct buf *vt_replies(struct vt *vt)
{
    return &vt->replies;
}
