#include "core/vt/reports.h"

#include "core/base/base64.h"
#include "core/base/strings.h"
#include "core/base/text.h"
#include "core/vt/unicode.h"

#include <string.h>

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.+-"

enum { KEY_MAX = 16, FRAMING = sizeof("\033]7501;\033\\") - 1, DELETE = 0x7f, C1_END = 0xa0 };

/* Each is NULL where the report has no such key. */
struct fields {
    const char *state;
    const char *id;
    const char *app;
    const char *title;
    const char *message;
};

/* The fields point into `pairs`. */
static bool read_fields(const struct strings *pairs, struct fields *fields)
{
    for (size_t i = 0; i < pairs->count; i++) {
        char *key = pairs->items[i];
        char *value = strchr(key, '=');
        if (!value)
            continue;
        *value++ = '\0';
        if (strlen(key) > KEY_MAX)
            return false;
        if (text_equals(key, "state"))
            fields->state = value;
        else if (text_equals(key, "id"))
            fields->id = value;
        else if (text_equals(key, "app"))
            fields->app = value;
        else if (text_equals(key, "title"))
            fields->title = value;
        else if (text_equals(key, "msg"))
            fields->message = value;
    }
    return fields->state != NULL;
}

static bool is_id(const char *id)
{
    if (strlen(id) > VT_REPORT_ID_MAX)
        return false;
    for (int names = 1; names <= VT_REPORT_ID_NAMES; names++) {
        const size_t length = strspn(id, NAME_BYTES);
        if (length == 0 || id[length] != '/')
            return length > 0 && !id[length];
        id += length + 1;
    }
    return false;
}

static bool is_plain_text(const struct buf *text)
{
    for (size_t at = 0, size = 0; at < text->length; at += size) {
        uint32_t code = 0;
        size = vt_utf8_decode((const char *)text->data + at, text->length - at, &code);
        if (size == 0 || code < ' ' || (code >= DELETE && code < C1_END))
            return false;
    }
    return true;
}

/* Replaces `shown`, unless the text is absent or empty. */
static bool read_text(const char *encoded, size_t most, struct buf *shown)
{
    struct buf text = {0};
    const bool is_valid = !encoded || (base64_decode(&text, encoded, strlen(encoded)) &&
                                       text.length <= most && is_plain_text(&text));
    if (is_valid && text.length > 0) {
        buf_truncate(shown, 0);
        vt_append_shown(shown, (const char *)text.data, text.length, most);
    }
    buf_free(&text);
    return is_valid;
}

static bool read_state(const char *name, enum vt_report_state *state)
{
    static const char *const names[] = {"idle", "working", "blocked", "done", "error"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equals(name, names[i])) {
            *state = (enum vt_report_state)i;
            return true;
        }
    }
    return false;
}

/* Whether `id` is `ancestor` or lies below it. */
static bool is_within(const char *id, const char *ancestor)
{
    const size_t length = strlen(ancestor);
    return length == 0 || (text_starts_with(id, ancestor) && (!id[length] || id[length] == '/'));
}

static void drop(struct vt_reports *reports, struct vt_report *report)
{
    list_remove(&reports->records, &report->link);
    free(report);
}

static void drop_within(struct vt_reports *reports, const char *id)
{
    LIST_EACH (report, &reports->records, struct vt_report, link) {
        if (is_within(report->id, id))
            drop(reports, report);
    }
    reports->version++;
}

static void put(struct vt_reports *reports, const struct fields *fields, enum vt_report_state state,
                struct buf *message)
{
    struct vt_report *report = mem_alloc(1, sizeof(*report) + message->length + 1);
    report->state = state;
    report->entered = ++reports->version;
    memcpy(report->message, buf_text(message), message->length);
    if (fields->id)
        memcpy(report->id, fields->id, strlen(fields->id));
    if (fields->app && !fields->app[strspn(fields->app, NAME_BYTES)])
        memcpy(report->app, fields->app, strlen(fields->app));
    LIST_EACH (old, &reports->records, struct vt_report, link) {
        if (!text_equals(old->id, report->id))
            continue;
        report->entered = old->state == state ? old->entered : report->entered;
        drop(reports, old);
    }
    if (reports->records.count == VT_REPORTS_KEPT)
        drop(reports, LIST_ITEM(reports->records.first, struct vt_report, link));
    list_append(&reports->records, &report->link);
}

void vt_reports_take(struct vt_reports *reports, const char *text)
{
    if (strlen(text) + FRAMING > VT_REPORT_MAX)
        return;
    struct strings pairs = {0};
    strings_split(&pairs, text, ':');
    struct fields fields = {0};
    struct buf message = {0};
    enum vt_report_state state = VT_REPORT_IDLE;
    const bool is_valid = read_fields(&pairs, &fields) && (!fields.id || is_id(fields.id)) &&
                          (!fields.app || strlen(fields.app) <= VT_REPORT_NAME_MAX) &&
                          read_text(fields.title, VT_REPORT_TITLE_MAX, &message) &&
                          read_text(fields.message, VT_REPORT_MESSAGE_MAX, &message);
    if (is_valid && text_equals(fields.state, "clear"))
        drop_within(reports, fields.id ? fields.id : "");
    else if (is_valid && read_state(fields.state, &state))
        put(reports, &fields, state, &message);
    buf_free(&message);
    strings_free(&pairs);
}

static int urgency(const struct vt_report *report)
{
    return report->state == VT_REPORT_BLOCKED ? 2 : report->state == VT_REPORT_WORKING;
}

void vt_reports_drop_active(struct vt_reports *reports)
{
    LIST_EACH (report, &reports->records, struct vt_report, link) {
        if (urgency(report) > 0)
            drop(reports, report);
    }
}

void vt_reports_clear(struct vt_reports *reports)
{
    drop_within(reports, "");
}

/* A part that has merely gone idle says nothing about the whole. */
static int rank(const struct vt_report *report)
{
    return report->state == VT_REPORT_IDLE && report->id[0] ? -1 : urgency(report);
}

const struct vt_report *vt_reports_foremost(const struct vt_reports *reports)
{
    const struct vt_report *foremost = NULL;
    LIST_EACH (report, &reports->records, struct vt_report, link) {
        if (!foremost || rank(report) >= rank(foremost))
            foremost = report;
    }
    return foremost;
}

const char *vt_reports_app(const struct vt_reports *reports, const struct vt_report *report)
{
    const struct vt_report *nearest = NULL;
    LIST_EACH (other, &reports->records, struct vt_report, link) {
        if (other->app[0] && is_within(report->id, other->id) &&
            (!nearest || is_within(other->id, nearest->id)))
            nearest = other;
    }
    return nearest ? nearest->app : "";
}
