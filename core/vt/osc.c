/* Operating system commands: titles, links, the clipboard, alerts and status. */
#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/vt/dispatch.h"
#include "core/vt/unicode.h"

enum {
    OSC_ICON_AND_TITLE = 0,
    OSC_TITLE = 2,
    OSC_LINK = 8,
    OSC_ITERM_NOTIFICATION = 9,
    OSC_CLIPBOARD = 52,
    OSC_KITTY_NOTIFICATION = 99,
    OSC_SHELL_MARK = 133,
    OSC_RXVT_EXTENSION = 777,
    OSC_PROGRAM_STATUS = 7501,
};

const char *vt_next_field(const char *text)
{
    const char *end = strchrnul(text, ';');
    return *end ? end + 1 : end;
}

static void set_text(struct vt_event *event, const char *text, size_t size)
{
    buf_truncate(&event->text, 0);
    vt_append_shown(&event->text, text, size, VT_TEXT_MAX);
    event->count++;
}

void vt_push_title(struct vt *vt)
{
    if (vt->title_count == VT_TITLE_STACK)
        return;
    struct buf *saved = &vt->titles[vt->title_count++];
    buf_truncate(saved, 0);
    buf_append(saved, vt->screen.title.text.data, vt->screen.title.text.length);
}

void vt_pop_title(struct vt *vt)
{
    if (vt->title_count == 0)
        return;
    struct buf *saved = &vt->titles[--vt->title_count];
    set_text(&vt->screen.title, buf_text(saved), saved->length);
}

static void set_link(struct vt *vt, const char *address)
{
    buf_truncate(&vt->link, 0);
    for (; *address && vt->link.length <= VT_LINK_MAX; address++) {
        uint8_t byte = (uint8_t)*address;
        if (byte > ' ' && byte <= '~')
            buf_append_byte(&vt->link, byte);
        else
            buf_printf(&vt->link, "%%%02X", byte);
    }
    /* Half an address would lead somewhere else. */
    if (vt->link.length > VT_LINK_MAX)
        buf_truncate(&vt->link, 0);
}

/* A request to read, "?", is not base64: it gets no answer and changes nothing. */
static void set_clipboard(struct vt *vt, const char *encoded)
{
    struct buf content = {0};
    if (!base64_decode(&content, encoded, strlen(encoded)) || content.length == 0 ||
        content.length > VT_CLIPBOARD_MAX) {
        buf_free(&content);
        return;
    }
    buf_free(&vt->screen.clipboard.text);
    vt->screen.clipboard.text = content;
    vt->screen.clipboard.count++;
}

/* With a small number first it is one of ConEmu's commands, such as a progress report. */
static void notify_as_iterm(struct vt *vt, const char *text)
{
    size_t digits = strspn(text, "0123456789");
    bool is_command = (digits == 1 || digits == 2) && (text[digits] == ';' || !text[digits]);
    if (!is_command)
        set_text(&vt->screen.notification, text, strlen(text));
}

static void notify_as_rxvt(struct vt *vt, const char *title)
{
    const char *body = vt_next_field(title);
    struct buf text = {0};
    buf_append(&text, title, strcspn(title, ";"));
    buf_append_text(&text, text.length > 0 && *body ? ": " : "");
    buf_append_text(&text, body);
    set_text(&vt->screen.notification, buf_text(&text), text.length);
    buf_free(&text);
}

/* The value of a key in "k=v:k=v;...", up to and with whatever follows it. */
static const char *metadata(const char *text, char key, const char *fallback)
{
    while (*text && *text != ';') {
        if (text[0] == key && text[1] == '=')
            return text + 2;
        text += strcspn(text, ":;");
        text += *text == ':';
    }
    return fallback;
}

static void add_notification_part(struct vt *vt, const char *text, bool is_body)
{
    struct buf *parts = &vt->notification_parts;
    const char *payload = vt_next_field(text);
    struct buf decoded = {0};
    if (is_body && !vt->notification_has_body && parts->length > 0)
        buf_append_text(parts, ": ");
    vt->notification_has_body |= is_body;
    if (*metadata(text, 'e', "0") == '1')
        base64_decode(&decoded, payload, strlen(payload));
    else
        buf_append_text(&decoded, payload);
    if (parts->length < VT_TEXT_MAX)
        buf_append(parts, decoded.data, SMALLER(decoded.length, VT_TEXT_MAX));
    buf_free(&decoded);
}

static void notify_as_kitty(struct vt *vt, const char *text)
{
    const char *kind = metadata(text, 'p', "title");
    if (*kind == '?' || text_starts_with(kind, "close") || text_starts_with(kind, "alive"))
        return;
    if (text_starts_with(kind, "title") || text_starts_with(kind, "body"))
        add_notification_part(vt, text, *kind == 'b');
    if (*metadata(text, 'd', "1") == '0')
        return;
    struct buf *parts = &vt->notification_parts;
    set_text(&vt->screen.notification, buf_text(parts), parts->length);
    buf_truncate(parts, 0);
    vt->notification_has_body = false;
}

void vt_dispatch_osc(struct vt *vt, const char *text, const char *ending)
{
    size_t digits = strspn(text, "0123456789");
    long number = strtol(text, NULL, 10);
    if (digits == 0 || (text[digits] && text[digits] != ';') ||
        vt_dispatch_colors(vt, number, vt_next_field(text), ending) || !text[digits])
        return;
    text += digits + 1;
    if (number == OSC_ICON_AND_TITLE || number == OSC_TITLE)
        set_text(&vt->screen.title, text, strlen(text));
    else if (number == OSC_LINK)
        set_link(vt, vt_next_field(text));
    else if (number == OSC_CLIPBOARD)
        set_clipboard(vt, vt_next_field(text));
    else if (number == OSC_ITERM_NOTIFICATION)
        notify_as_iterm(vt, text);
    else if (number == OSC_KITTY_NOTIFICATION)
        notify_as_kitty(vt, text);
    else if (number == OSC_RXVT_EXTENSION && text_starts_with(text, "notify;"))
        notify_as_rxvt(vt, vt_next_field(text));
    else if (number == OSC_SHELL_MARK && *text == 'A')
        vt_reports_drop_active(&vt->reports);
    else if (number == OSC_PROGRAM_STATUS && *text == '?')
        vt_reply(vt, "\033]7501;" VT_REPORT_ABILITIES "%s", ending);
    else if (number == OSC_PROGRAM_STATUS)
        vt_reports_take(&vt->reports, text);
}
