#include "core/term/detector.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/term/question.h"
#include "core/vt/reports.h"
#include "core/vt/unicode.h"

/* Enough of a screen to tell what a piece of output has done to it. */
struct marks {
    uint64_t stamp;
    uint64_t line; /* the cursor's */
    int column;
    uint64_t titles;
    uint64_t reports;
    uint64_t bells;
    uint64_t notifications;
};

struct verdict {
    enum term_source source;
    enum term_state state;
    uint64_t occasion; /* tells two waits of one kind apart */
    const char *message;
    const char *app;
};

struct detector {
    struct vt *vt;
    struct rules rules;
    struct term_status *status;
    bool has_changed;
    struct marks marks;

    bool has_titled;
    enum term_state titled; /* by the title, if `has_titled` */
    int64_t title_allowed_at;
    const struct rule *screen_rule;
    enum term_state screened;       /* by the screen, if `screen_rule` */
    const struct rule *lapsed_rule; /* it matches only what a program has left behind */
    struct buf question;            /* from the screen, while blocked */
    int64_t screen_due;
    bool has_rung; /* since the last input */
    uint64_t lowest_line;
    struct buf notification;

    int64_t output_until;
    int64_t restless_until;
    bool is_stirred;  /* by its start or by input, since it was last settled */
    bool is_mid_line; /* the last input did not end with Enter */
    int64_t typed_at;

    uint64_t occasion;
    bool is_seen;
    bool is_answered;
    int64_t seen_at; /* if the user goes on looking */
};

struct detector *detector_new(struct vt *vt, const struct rules *rules, struct term_status *status)
{
    struct detector *detector = MEM_NEW(struct detector);
    *detector = (struct detector){
        .vt = vt,
        .status = status,
        .marks.stamp = vt_screen(vt)->last_stamp,
        .marks.reports = vt_reports(vt)->version,
        .screen_due = CLOCK_NEVER,
        .is_stirred = true,
        .seen_at = CLOCK_NEVER,
    };
    rules_add_all(&detector->rules, rules);
    status->since = clock_wall_ms();
    return detector;
}

void detector_free(struct detector *detector)
{
    rules_free(&detector->rules);
    buf_free(&detector->question);
    buf_free(&detector->notification);
    free(detector);
}

static struct verdict reach_verdict(struct detector *detector, int64_t now)
{
    static const enum term_state reported[] = {
        [VT_REPORT_IDLE] = TERM_STATE_IDLE,       [VT_REPORT_WORKING] = TERM_STATE_WORKING,
        [VT_REPORT_BLOCKED] = TERM_STATE_BLOCKED, [VT_REPORT_DONE] = TERM_STATE_DONE,
        [VT_REPORT_ERROR] = TERM_STATE_ERROR,
    };
    const struct vt_reports *reports = vt_reports(detector->vt);
    const struct vt_report *report = vt_reports_foremost(reports);
    if (report)
        return (struct verdict){TERM_SOURCE_REPORT, reported[report->state], report->entered,
                                report->message, vt_reports_app(reports, report)};
    struct verdict verdict = {.source = TERM_SOURCE_RULE, .message = "", .app = ""};
    const bool is_title_sure = detector->has_titled && detector->titled != TERM_STATE_IDLE &&
                               detector->titled != TERM_STATE_DONE;
    if (detector->screen_rule && !is_title_sure) {
        verdict.state = detector->screened;
    } else if (detector->has_titled &&
               (detector->titled != TERM_STATE_IDLE || !detector->has_rung)) {
        verdict.state = detector->titled;
    } else if (detector->has_rung) {
        verdict.source = TERM_SOURCE_BELL;
        verdict.state = TERM_STATE_BLOCKED;
    } else {
        verdict.source = TERM_SOURCE_OUTPUT;
        verdict.state = now < detector->output_until ? TERM_STATE_WORKING : TERM_STATE_IDLE;
    }
    return verdict;
}

/* A title or a screen has no word for the end of a turn, but it goes from busy to ready. */
static enum term_state state_by(const struct rule *rule, bool was_busy)
{
    return rule->state == TERM_STATE_IDLE && was_busy ? TERM_STATE_DONE : rule->state;
}

static void read_title(struct detector *detector)
{
    const struct buf *text = &vt_screen(detector->vt)->title.text;
    char *title = mem_copy(text->length > 0 ? (const char *)text->data : "", text->length);
    const struct rule *rule = rules_match(&detector->rules, RULE_TITLE, title);
    const bool was_busy = detector->has_titled && detector->titled != TERM_STATE_IDLE;
    detector->has_titled = rule != NULL;
    if (rule)
        detector->titled = state_by(rule, was_busy);
    /* It may have drawn a question just before, which must not pass for an end. */
    if (rule && detector->titled == TERM_STATE_DONE)
        detector->screen_due = 0;
    free(title);
}

static void read_screen(struct detector *detector)
{
    const struct vt_screen *screen = vt_screen(detector->vt);
    struct buf text = {0};
    for (int y = 0; y < screen->rows; y++) {
        vt_row_append_text(screen->lines[y], 0, screen->columns, &text);
        buf_append_text(&text, screen->lines[y]->wrapped ? "" : "\n");
    }
    const struct rule *rule = rules_match(&detector->rules, RULE_SCREEN, buf_text(&text));
    const bool was_busy = detector->screen_rule && detector->screened != TERM_STATE_IDLE;
    detector->lapsed_rule = rule == detector->lapsed_rule ? rule : NULL;
    detector->screen_rule = detector->lapsed_rule ? NULL : rule;
    if (detector->screen_rule)
        detector->screened = state_by(rule, was_busy);
    detector->screen_due = CLOCK_NEVER;
    buf_truncate(&detector->question, 0);
    if (reach_verdict(detector, 0).state == TERM_STATE_BLOCKED)
        question_find(buf_text(&text), &detector->question);
    /* A prompt that is not put as a question is named by the words that gave it away. */
    if (detector->question.length == 0 && detector->screen_rule) {
        const char *pattern = detector->screen_rule->pattern;
        const char *words = pattern + strspn(pattern, "^*");
        vt_append_shown(&detector->question, words, strcspn(words, "*"), RULES_PATTERN_MAX);
    }
    buf_free(&text);
}

static void hear_alerts(struct detector *detector, const struct marks *marks, int64_t now)
{
    const bool is_notified = marks->notifications != detector->marks.notifications;
    const bool answers_key = detector->is_mid_line && now - detector->typed_at < DETECTOR_ANSWER_MS;
    if (is_notified) {
        const struct buf *text = &vt_screen(detector->vt)->notification.text;
        buf_truncate(&detector->notification, 0);
        buf_append(&detector->notification, text->data, text->length);
    }
    detector->has_rung |= is_notified || (marks->bells != detector->marks.bells && !answers_key);
}

bool detector_output(struct detector *detector, int64_t now)
{
    const struct vt_screen *screen = vt_screen(detector->vt);
    const struct marks before = detector->marks;
    const struct marks marks = {
        .stamp = screen->last_stamp,
        .line = screen->history_end + (uint64_t)screen->cursor_row,
        .column = screen->cursor_column,
        .titles = screen->title.count,
        .reports = vt_reports(detector->vt)->version,
        .bells = screen->bells,
        .notifications = screen->notification.count,
    };
    const bool has_drawn =
        marks.stamp != before.stamp || marks.line != before.line || marks.column != before.column;
    const bool has_spoken = marks.titles != before.titles || marks.reports != before.reports;
    const bool has_advanced = marks.line > detector->lowest_line;
    detector->lowest_line =
        detector->has_rung ? LARGER(detector->lowest_line, marks.line) : marks.line;
    if (has_drawn || has_spoken)
        detector->screen_due = SMALLER(detector->screen_due, now + DETECTOR_SCREEN_MS);
    if (has_drawn || !has_spoken)
        detector->output_until = now + TERM_WORKING_MS;
    if (marks.titles != before.titles)
        read_title(detector);
    hear_alerts(detector, &marks, now);
    detector->marks = marks;

    const struct verdict verdict = reach_verdict(detector, now);
    if (verdict.source == TERM_SOURCE_OUTPUT)
        return has_drawn || !has_spoken;
    /* A build that has beeped and goes on printing lines must not be frozen. */
    return verdict.source == TERM_SOURCE_BELL ? has_advanced : verdict.state == TERM_STATE_WORKING;
}

static void forget_alerts(struct detector *detector)
{
    detector->has_rung = false;
    buf_truncate(&detector->notification, 0);
}

void detector_input(struct detector *detector, const struct vt_input *input)
{
    if (input->kind == VT_INPUT_KEY)
        detector->is_mid_line = input->key.code != VT_KEY_ENTER;
    else
        detector->is_mid_line = input->size == 0 || (!memchr(input->text, '\r', input->size) &&
                                                     !memchr(input->text, '\n', input->size));
    detector->is_stirred = detector->is_seen = detector->is_answered = true;
    forget_alerts(detector);
}

/* A bell stays: `make; printf '\a'` rings just as its job ends. */
void detector_lapse(struct detector *detector)
{
    if (reach_verdict(detector, 0).source >= TERM_SOURCE_RULE)
        forget_alerts(detector);
    vt_reports_clear(vt_reports(detector->vt));
    detector->marks.reports = vt_reports(detector->vt)->version;
    detector->has_titled = false;
    detector->lapsed_rule = detector->screen_rule ? detector->screen_rule : detector->lapsed_rule;
    detector->screen_rule = NULL;
}

static void set_text(struct detector *detector, char *field, size_t size, const char *text)
{
    detector->has_changed |= !text_equals(field, text);
    text_shorten(field, size, text);
}

static bool is_finished(enum term_state state)
{
    return state == TERM_STATE_DONE || state == TERM_STATE_ERROR;
}

/* Whether the program has gone on to something else, perhaps from one question to the next. */
static bool is_news(const struct detector *detector, const struct verdict *verdict)
{
    const struct term_status *status = detector->status;
    if (verdict->state != status->state)
        return true;
    if (verdict->state != TERM_STATE_BLOCKED)
        return is_finished(verdict->state) && verdict->occasion > detector->occasion;
    return detector->is_answered &&
           (verdict->source == TERM_SOURCE_BELL || verdict->occasion > detector->occasion ||
            (*verdict->message && !text_equals(verdict->message, status->message)));
}

static const char *message_of(struct detector *detector, const struct verdict *verdict)
{
    if (*verdict->message || (verdict->state != TERM_STATE_BLOCKED && !is_finished(verdict->state)))
        return verdict->message;
    const bool asks = verdict->state == TERM_STATE_BLOCKED && verdict->source != TERM_SOURCE_BELL;
    return buf_text(detector->notification.length == 0 && asks ? &detector->question
                                                               : &detector->notification);
}

static void settle_state(struct detector *detector, int64_t now)
{
    struct term_status *status = detector->status;
    const struct verdict verdict = reach_verdict(detector, now);
    if (is_news(detector, &verdict)) {
        status->since = clock_wall_ms();
        status->alerts += verdict.state == TERM_STATE_BLOCKED || is_finished(verdict.state);
        detector->is_seen = detector->is_answered = false;
        detector->seen_at = CLOCK_NEVER;
        detector->has_changed = true;
    }
    if (verdict.state == TERM_STATE_WORKING)
        forget_alerts(detector);
    detector->has_changed |= verdict.source != status->source;
    detector->occasion = verdict.occasion;
    status->state = verdict.state;
    status->source = verdict.source;
    set_text(detector, status->app, sizeof(status->app), verdict.app);
    set_text(detector, status->message, sizeof(status->message), message_of(detector, &verdict));
}

static void settle_activity(struct detector *detector, bool is_looked_at, int64_t now)
{
    struct term_status *status = detector->status;
    const bool is_unseen = is_finished(status->state) && !detector->is_seen;
    detector->seen_at = is_unseen && is_looked_at
                            ? SMALLER(detector->seen_at, now + DETECTOR_SEEN_MS)
                            : CLOCK_NEVER;
    if (detector->seen_at <= now) {
        detector->is_seen = true;
        detector->seen_at = CLOCK_NEVER;
    }
    enum term_activity activity = status->state == TERM_STATE_WORKING ? TERM_WORKING : TERM_IDLE;
    if (status->state == TERM_STATE_BLOCKED || (is_unseen && !detector->is_seen))
        activity = TERM_WAITING;
    const bool at_rest = now >= LARGER(detector->restless_until, detector->output_until);
    detector->has_changed |= activity != status->activity || at_rest != status->at_rest;
    status->activity = activity;
    status->at_rest = at_rest;
}

/* Returns when a newer title is due. */
static int64_t settle_title(struct detector *detector, int64_t now)
{
    const struct buf *text = &vt_screen(detector->vt)->title.text;
    char *title = detector->status->title;
    if (strlen(title) == text->length && (!*title || memcmp(title, text->data, text->length) == 0))
        return CLOCK_NEVER;
    if (now < detector->title_allowed_at && !detector->has_changed)
        return detector->title_allowed_at;
    title[text->length] = '\0';
    if (text->length > 0)
        memcpy(title, text->data, text->length);
    detector->title_allowed_at = now + DETECTOR_TITLE_MS;
    detector->has_changed = true;
    return CLOCK_NEVER;
}

void detector_exited(struct detector *detector)
{
    struct term_status *status = detector->status;
    vt_reports_drop_active(vt_reports(detector->vt));
    if (!is_finished(reach_verdict(detector, 0).state))
        detector_lapse(detector);
    forget_alerts(detector);
    settle_state(detector, CLOCK_NEVER);
    detector->has_changed = true;
    settle_title(detector, 0);
    status->activity = TERM_EXITED;
}

static int64_t settle(struct detector *detector, bool is_looked_at, int64_t now)
{
    if (detector->is_stirred) {
        detector->typed_at = now;
        detector->restless_until = now + TERM_WORKING_MS;
        detector->is_stirred = false;
    }
    /* Half an update is not read. Its end brings us back here. */
    const bool is_whole = !(vt_screen(detector->vt)->modes.flags & VT_MODE_SYNCHRONIZED);
    if (is_whole && detector->screen_due <= now)
        read_screen(detector);
    settle_state(detector, now);
    settle_activity(detector, is_looked_at, now);
    const int64_t times[] = {settle_title(detector, now), detector->screen_due, detector->seen_at,
                             detector->output_until, detector->restless_until};
    int64_t next = CLOCK_NEVER;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        next = times[i] > now ? SMALLER(next, times[i]) : next;
    return next;
}

bool detector_settle(struct detector *detector, bool is_looked_at, int64_t now, int64_t *next)
{
    *next = detector->status->activity == TERM_EXITED ? CLOCK_NEVER
                                                      : settle(detector, is_looked_at, now);
    const bool has_changed = detector->has_changed;
    detector->has_changed = false;
    return has_changed;
}
