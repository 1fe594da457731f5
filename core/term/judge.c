#include "core/term/judge.h"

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

struct judge {
    struct vt *vt;
    struct rules rules;
    struct term_status *status;
    bool has_changed;
    struct marks marks;

    bool has_titled;
    enum term_state titled; /* by the title, if `has_titled` */
    int64_t title_allowed_at;
    const struct rule *screen_rule;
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

struct judge *judge_new(struct vt *vt, const struct rules *rules, struct term_status *status)
{
    struct judge *judge = MEM_NEW(struct judge);
    *judge = (struct judge){
        .vt = vt,
        .status = status,
        .marks.stamp = vt_screen(vt)->last_stamp,
        .marks.reports = vt_reports(vt)->version,
        .screen_due = CLOCK_NEVER,
        .is_stirred = true,
        .seen_at = CLOCK_NEVER,
    };
    rules_add_all(&judge->rules, rules);
    status->since = clock_wall_ms();
    return judge;
}

void judge_free(struct judge *judge)
{
    rules_free(&judge->rules);
    buf_free(&judge->question);
    buf_free(&judge->notification);
    free(judge);
}

static struct verdict reach_verdict(struct judge *judge, int64_t now)
{
    static const enum term_state reported[] = {
        [VT_REPORT_IDLE] = TERM_STATE_IDLE,       [VT_REPORT_WORKING] = TERM_STATE_WORKING,
        [VT_REPORT_BLOCKED] = TERM_STATE_BLOCKED, [VT_REPORT_DONE] = TERM_STATE_DONE,
        [VT_REPORT_ERROR] = TERM_STATE_ERROR,
    };
    const struct vt_reports *reports = vt_reports(judge->vt);
    const struct vt_report *report = vt_reports_foremost(reports);
    if (report)
        return (struct verdict){TERM_SOURCE_REPORT, reported[report->state], report->entered,
                                report->message, vt_reports_app(reports, report)};
    struct verdict verdict = {.source = TERM_SOURCE_RULE, .message = "", .app = ""};
    const bool is_title_sure =
        judge->has_titled && judge->titled != TERM_STATE_IDLE && judge->titled != TERM_STATE_DONE;
    if (judge->screen_rule && !is_title_sure) {
        verdict.state = judge->screen_rule->state;
    } else if (judge->has_titled && (judge->titled != TERM_STATE_IDLE || !judge->has_rung)) {
        verdict.state = judge->titled;
    } else if (judge->has_rung) {
        verdict.source = TERM_SOURCE_BELL;
        verdict.state = TERM_STATE_BLOCKED;
    } else {
        verdict.source = TERM_SOURCE_OUTPUT;
        verdict.state = now < judge->output_until ? TERM_STATE_WORKING : TERM_STATE_IDLE;
    }
    return verdict;
}

/* A title has no word for the end of a turn, but it goes from busy to ready. */
static void read_title(struct judge *judge)
{
    const struct buf *text = &vt_screen(judge->vt)->title.text;
    char *title = mem_copy(text->length > 0 ? (const char *)text->data : "", text->length);
    const struct rule *rule = rules_match(&judge->rules, RULE_TITLE, title);
    const bool was_busy = judge->has_titled && judge->titled != TERM_STATE_IDLE;
    judge->has_titled = rule != NULL;
    if (rule)
        judge->titled = rule->state == TERM_STATE_IDLE && was_busy ? TERM_STATE_DONE : rule->state;
    /* It may have drawn a question just before, which must not pass for an end. */
    if (rule && judge->titled == TERM_STATE_DONE)
        judge->screen_due = 0;
    free(title);
}

static void read_screen(struct judge *judge)
{
    const struct vt_screen *screen = vt_screen(judge->vt);
    struct buf text = {0};
    for (int y = 0; y < screen->rows; y++) {
        vt_row_append_text(screen->lines[y], 0, screen->columns, &text);
        buf_append_text(&text, screen->lines[y]->wrapped ? "" : "\n");
    }
    const struct rule *rule = rules_match(&judge->rules, RULE_SCREEN, buf_text(&text));
    judge->lapsed_rule = rule == judge->lapsed_rule ? rule : NULL;
    judge->screen_rule = judge->lapsed_rule ? NULL : rule;
    judge->screen_due = CLOCK_NEVER;
    buf_truncate(&judge->question, 0);
    if (reach_verdict(judge, 0).state == TERM_STATE_BLOCKED)
        question_find(buf_text(&text), &judge->question);
    /* A prompt that is not put as a question is named by the words that gave it away. */
    if (judge->question.length == 0 && judge->screen_rule) {
        const char *words = rule->pattern + strspn(rule->pattern, "^*");
        vt_append_shown(&judge->question, words, strcspn(words, "*"), RULES_PATTERN_MAX);
    }
    buf_free(&text);
}

static void hear_alerts(struct judge *judge, const struct marks *marks, int64_t now)
{
    const bool is_notified = marks->notifications != judge->marks.notifications;
    const bool answers_key = judge->is_mid_line && now - judge->typed_at < JUDGE_ANSWER_MS;
    if (is_notified) {
        const struct buf *text = &vt_screen(judge->vt)->notification.text;
        buf_truncate(&judge->notification, 0);
        buf_append(&judge->notification, text->data, text->length);
    }
    judge->has_rung |= is_notified || (marks->bells != judge->marks.bells && !answers_key);
}

bool judge_output(struct judge *judge, int64_t now)
{
    const struct vt_screen *screen = vt_screen(judge->vt);
    const struct marks before = judge->marks;
    const struct marks marks = {
        .stamp = screen->last_stamp,
        .line = screen->history_end + (uint64_t)screen->cursor_row,
        .column = screen->cursor_column,
        .titles = screen->title.count,
        .reports = vt_reports(judge->vt)->version,
        .bells = screen->bells,
        .notifications = screen->notification.count,
    };
    const bool has_drawn =
        marks.stamp != before.stamp || marks.line != before.line || marks.column != before.column;
    const bool has_spoken = marks.titles != before.titles || marks.reports != before.reports;
    const bool has_advanced = marks.line > judge->lowest_line;
    judge->lowest_line = judge->has_rung ? LARGER(judge->lowest_line, marks.line) : marks.line;
    if (has_drawn || has_spoken)
        judge->screen_due = SMALLER(judge->screen_due, now + JUDGE_SCREEN_MS);
    if (has_drawn || !has_spoken)
        judge->output_until = now + TERM_WORKING_MS;
    if (marks.titles != before.titles)
        read_title(judge);
    hear_alerts(judge, &marks, now);
    judge->marks = marks;

    const struct verdict verdict = reach_verdict(judge, now);
    if (verdict.source == TERM_SOURCE_OUTPUT)
        return has_drawn || !has_spoken;
    /* A build that has beeped and goes on printing lines must not be frozen. */
    return verdict.source == TERM_SOURCE_BELL ? has_advanced : verdict.state == TERM_STATE_WORKING;
}

static void forget_alerts(struct judge *judge)
{
    judge->has_rung = false;
    buf_truncate(&judge->notification, 0);
}

void judge_input(struct judge *judge, const struct vt_input *input)
{
    if (input->kind == VT_INPUT_KEY)
        judge->is_mid_line = input->key.code != VT_KEY_ENTER;
    else
        judge->is_mid_line = input->size == 0 || (!memchr(input->text, '\r', input->size) &&
                                                  !memchr(input->text, '\n', input->size));
    judge->is_stirred = judge->is_seen = judge->is_answered = true;
    forget_alerts(judge);
}

/* A bell stays: `make; printf '\a'` rings just as its job ends. */
void judge_lapse(struct judge *judge)
{
    if (reach_verdict(judge, 0).source >= TERM_SOURCE_RULE)
        forget_alerts(judge);
    vt_reports_clear(vt_reports(judge->vt));
    judge->marks.reports = vt_reports(judge->vt)->version;
    judge->has_titled = false;
    judge->lapsed_rule = judge->screen_rule ? judge->screen_rule : judge->lapsed_rule;
    judge->screen_rule = NULL;
}

static void set_text(struct judge *judge, char *field, size_t size, const char *text)
{
    judge->has_changed |= !text_equals(field, text);
    text_shorten(field, size, text);
}

static bool is_finished(enum term_state state)
{
    return state == TERM_STATE_DONE || state == TERM_STATE_ERROR;
}

/* Whether the program has gone on to something else, perhaps from one question to the next. */
static bool is_news(const struct judge *judge, const struct verdict *verdict)
{
    const struct term_status *status = judge->status;
    if (verdict->state != status->state)
        return true;
    if (verdict->state != TERM_STATE_BLOCKED)
        return is_finished(verdict->state) && verdict->occasion > judge->occasion;
    return judge->is_answered &&
           (verdict->source == TERM_SOURCE_BELL || verdict->occasion > judge->occasion ||
            (*verdict->message && !text_equals(verdict->message, status->message)));
}

static const char *message_of(struct judge *judge, const struct verdict *verdict)
{
    if (*verdict->message || (verdict->state != TERM_STATE_BLOCKED && !is_finished(verdict->state)))
        return verdict->message;
    const bool asks = verdict->state == TERM_STATE_BLOCKED && verdict->source != TERM_SOURCE_BELL;
    return buf_text(judge->notification.length == 0 && asks ? &judge->question
                                                            : &judge->notification);
}

static void settle_state(struct judge *judge, int64_t now)
{
    struct term_status *status = judge->status;
    const struct verdict verdict = reach_verdict(judge, now);
    if (is_news(judge, &verdict)) {
        status->since = clock_wall_ms();
        status->alerts += verdict.state == TERM_STATE_BLOCKED || is_finished(verdict.state);
        judge->is_seen = judge->is_answered = false;
        judge->seen_at = CLOCK_NEVER;
        judge->has_changed = true;
    }
    if (verdict.state == TERM_STATE_WORKING)
        forget_alerts(judge);
    judge->has_changed |= verdict.source != status->source;
    judge->occasion = verdict.occasion;
    status->state = verdict.state;
    status->source = verdict.source;
    set_text(judge, status->app, sizeof(status->app), verdict.app);
    set_text(judge, status->message, sizeof(status->message), message_of(judge, &verdict));
}

static void settle_activity(struct judge *judge, bool is_looked_at, int64_t now)
{
    struct term_status *status = judge->status;
    const bool is_unseen = is_finished(status->state) && !judge->is_seen;
    judge->seen_at =
        is_unseen && is_looked_at ? SMALLER(judge->seen_at, now + JUDGE_SEEN_MS) : CLOCK_NEVER;
    if (judge->seen_at <= now) {
        judge->is_seen = true;
        judge->seen_at = CLOCK_NEVER;
    }
    enum term_activity activity = status->state == TERM_STATE_WORKING ? TERM_WORKING : TERM_IDLE;
    if (status->state == TERM_STATE_BLOCKED || (is_unseen && !judge->is_seen))
        activity = TERM_WAITING;
    const bool at_rest = now >= LARGER(judge->restless_until, judge->output_until);
    judge->has_changed |= activity != status->activity || at_rest != status->at_rest;
    status->activity = activity;
    status->at_rest = at_rest;
}

/* Returns when a newer title is due. */
static int64_t settle_title(struct judge *judge, int64_t now)
{
    const struct buf *text = &vt_screen(judge->vt)->title.text;
    char *title = judge->status->title;
    if (strlen(title) == text->length && (!*title || memcmp(title, text->data, text->length) == 0))
        return CLOCK_NEVER;
    if (now < judge->title_allowed_at && !judge->has_changed)
        return judge->title_allowed_at;
    title[text->length] = '\0';
    if (text->length > 0)
        memcpy(title, text->data, text->length);
    judge->title_allowed_at = now + JUDGE_TITLE_MS;
    judge->has_changed = true;
    return CLOCK_NEVER;
}

void judge_exited(struct judge *judge)
{
    struct term_status *status = judge->status;
    vt_reports_drop_active(vt_reports(judge->vt));
    if (!is_finished(reach_verdict(judge, 0).state))
        judge_lapse(judge);
    forget_alerts(judge);
    settle_state(judge, CLOCK_NEVER);
    judge->has_changed = true;
    settle_title(judge, 0);
    status->activity = TERM_EXITED;
}

static int64_t settle(struct judge *judge, bool is_looked_at, int64_t now)
{
    if (judge->is_stirred) {
        judge->typed_at = now;
        judge->restless_until = now + TERM_WORKING_MS;
        judge->is_stirred = false;
    }
    /* Half an update is not read. Its end brings us back here. */
    const bool is_whole = !(vt_screen(judge->vt)->modes.flags & VT_MODE_SYNCHRONIZED);
    if (is_whole && judge->screen_due <= now)
        read_screen(judge);
    settle_state(judge, now);
    settle_activity(judge, is_looked_at, now);
    const int64_t times[] = {settle_title(judge, now), judge->screen_due, judge->seen_at,
                             judge->output_until, judge->restless_until};
    int64_t next = CLOCK_NEVER;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        next = times[i] > now ? SMALLER(next, times[i]) : next;
    return next;
}

bool judge_settle(struct judge *judge, bool is_looked_at, int64_t now, int64_t *next)
{
    *next = judge->status->activity == TERM_EXITED ? CLOCK_NEVER : settle(judge, is_looked_at, now);
    const bool has_changed = judge->has_changed;
    judge->has_changed = false;
    return has_changed;
}
