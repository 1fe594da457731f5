/*
 * Answers to a program's questions. None repeats text that the program chose, since an answer
 * arrives as if it had been typed.
 */
#include <stdarg.h>
#include <stdio.h>

#include "core/vt/dispatch.h"

enum {
    REPLY_MAX = 256,
    REPLIES_MAX = 256 * 1024,
    CELL_PIXELS_WIDE = 10,
    CELL_PIXELS_HIGH = 20,
};

/* Names and values in hexadecimal, as XTGETTCAP has them. */
static const struct {
    const char *name;
    const char *answer;
} CAPABILITIES[] = {
    {"544e", "=787465726d2d323536636f6c6f72"}, /* TN: xterm-256color */
    {"436f", "=323536"},                       /* Co: 256 */
    {"636f6c6f7273", "=323536"},               /* colors */
    {"524742", "=38"},                         /* RGB: 8 */
    {"5463", ""},                              /* Tc */
};

void vt_reply(struct vt *vt, const char *format, ...)
{
    char reply[REPLY_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(reply, sizeof(reply), format, arguments);
    va_end(arguments);
    if (size > 0 && size < REPLY_MAX && vt->replies.length < REPLIES_MAX)
        buf_append(&vt->replies, reply, (size_t)size);
}

void vt_dispatch_attributes(struct vt *vt, const struct vt_sequence *sequence)
{
    if (vt_parameter(sequence, 0, 0) != 0)
        return;
    if (sequence->final == 'q') {
        vt_reply(vt, "\033P>|easel\033\\");
    } else if (sequence->prefix == '>') {
        vt_reply(vt, "\033[>1;10;0c");
    } else if (sequence->prefix == '=') {
        vt_reply(vt, "\033P!|00000000\033\\");
    } else {
        vt_reply(vt, "\033[?62;22;52c"); /* a VT220 with colour, which can set the clipboard */
    }
}

static bool is_dark(uint32_t rgb)
{
    return 299 * (rgb >> 16) + 587 * (rgb >> 8 & 0xff) + 114 * (rgb & 0xff) < 128 * 1000;
}

void vt_dispatch_status(struct vt *vt, const struct vt_sequence *sequence)
{
    int question = vt_parameter(sequence, 0, 0);
    if (question == 5 && !sequence->prefix) {
        vt_reply(vt, "\033[0n");
    } else if (question == 6) {
        int left = vt_has_mode(vt, VT_MODE_ORIGIN) ? vt->left : 0;
        int top = vt_has_mode(vt, VT_MODE_ORIGIN) ? vt->top : 0;
        vt_reply(vt, "\033[%s%d;%dR", sequence->prefix ? "?" : "",
                 LARGER(vt->cursor.y - top, 0) + 1, LARGER(vt_column(vt) - left, 0) + 1);
    } else if (question == 996 && sequence->prefix) {
        vt_reply(vt, "\033[?997;%dn", is_dark(vt_color(vt, VT_PALETTE_BACKGROUND)) ? 1 : 2);
    }
}

void vt_dispatch_window(struct vt *vt, const struct vt_sequence *sequence)
{
    const struct vt_screen *screen = &vt->screen;
    bool of_title = vt_parameter(sequence, 1, 0) != 1;
    int operation = vt_parameter(sequence, 0, 0);
    if (operation == 14) {
        vt_reply(vt, "\033[4;%d;%dt", screen->rows * CELL_PIXELS_HIGH,
                 screen->columns * CELL_PIXELS_WIDE);
    } else if (operation == 16) {
        vt_reply(vt, "\033[6;%d;%dt", CELL_PIXELS_HIGH, CELL_PIXELS_WIDE);
    } else if (operation == 18 || operation == 19) {
        vt_reply(vt, "\033[%d;%d;%dt", operation - 10, screen->rows, screen->columns);
    } else if (operation == 22 && of_title) {
        vt_push_title(vt);
    } else if (operation == 23 && of_title) {
        vt_pop_title(vt);
    }
}

static void report_setting(struct vt *vt, const char *name)
{
    if (strcmp(name, "m") == 0) {
        struct buf pen = {0};
        vt_describe_pen(&vt->cursor.pen, &pen);
        vt_reply(vt, "\033P1$r%sm\033\\", buf_text(&pen));
        buf_free(&pen);
    } else if (strcmp(name, "r") == 0) {
        vt_reply(vt, "\033P1$r%d;%dr\033\\", vt->top + 1, vt->bottom + 1);
    } else if (strcmp(name, " q") == 0) {
        vt_reply(vt, "\033P1$r%d q\033\\", vt->screen.cursor_shape);
    } else if (strcmp(name, "s") == 0) {
        vt_reply(vt, "\033P1$r%d;%ds\033\\", vt->left + 1, vt->right + 1);
    } else if (strcmp(name, "\"q") == 0) {
        vt_reply(vt, "\033P1$r%d\"q\033\\", vt->cursor.protects);
    } else if (strcmp(name, "\"p") == 0) {
        vt_reply(vt, "\033P1$r62;1\"p\033\\");
    } else if (strcmp(name, "t") == 0 || strcmp(name, "*|") == 0) {
        vt_reply(vt, "\033P1$r%d%s\033\\", vt->screen.rows, name);
    } else if (strcmp(name, "$|") == 0) {
        vt_reply(vt, "\033P1$r%d$|\033\\", vt->screen.columns);
    } else if (strcmp(name, ">4m") == 0) {
        vt_reply(vt, "\033P1$r>4;%dm\033\\", vt->screen.modes.modify_other_keys);
    } else {
        vt_reply(vt, "\033P0$r\033\\");
    }
}

static void report_capability(struct vt *vt, const char *name, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(CAPABILITIES); i++) {
        const char *known = CAPABILITIES[i].name;
        if (strlen(known) == size && strncasecmp(known, name, size) == 0) {
            vt_reply(vt, "\033P1+r%.*s%s\033\\", (int)size, name, CAPABILITIES[i].answer);
            return;
        }
    }
    vt_reply(vt, "\033P0+r\033\\");
}

void vt_dispatch_dcs(struct vt *vt, const char *text)
{
    if (strncmp(text, "$q", 2) == 0) {
        report_setting(vt, text + 2);
    } else if (strncmp(text, "+q", 2) == 0) {
        const char *name = text + 1;
        do {
            size_t size = strcspn(++name, ";");
            report_capability(vt, name, size);
            name += size;
        } while (*name == ';');
    }
}
