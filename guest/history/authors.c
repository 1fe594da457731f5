#include "guest/history/authors.h"

#include "core/base/clock.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>

enum { HOLD_MS = 500 };

struct held {
    struct list_link link;
    struct finding finding;
    bool is_yours;
};

struct turn {
    struct list_link link;
    uint64_t number;
    char *terminal;
    int64_t began;
    int64_t ended; /* CLOCK_NEVER until then */
};

/* There is one for each kind of burst, and for each set of turns that have run together. */
struct open_step {
    struct list_link link;
    struct recorded *step;
    struct buf turns; /* their numbers */
    int64_t ends;     /* a burst: unless it goes on. A turn: CLOCK_NEVER until it has ended */
};

static bool is_burst(const struct open_step *open)
{
    return open->turns.length == 0;
}

uint64_t authors_begin_turn(struct authors *authors, const char *terminal, int64_t began)
{
    struct turn *turn = MEM_NEW(struct turn);
    *turn = (struct turn){.number = ++authors->last_turn,
                          .terminal = mem_string(terminal),
                          .began = began,
                          .ended = CLOCK_NEVER};
    list_append(&authors->turns, &turn->link);
    return turn->number;
}

void authors_end_turn(struct authors *authors, uint64_t number, int64_t ended)
{
    authors->certain_until = ended;
    LIST_EACH (turn, &authors->turns, struct turn, link)
        turn->ended = turn->number == number ? ended : turn->ended;
    LIST_EACH (open, &authors->open, struct open_step, link) {
        for (size_t at = 0; at < open->turns.length; at += sizeof number)
            if (memcmp(open->turns.data + at, &number, sizeof number) == 0)
                open->ends = SMALLER(open->ends, ended);
    }
}

static bool covers(const struct claim *claim, const struct finding *finding)
{
    if (claim->kind == IPC_CLAIM_REMOVAL && finding->after.type != CAPTURE_ABSENT)
        return false;
    return path_below(finding->path, claim->path) ||
           (claim->kind == IPC_CLAIM_DEEP && path_below(claim->path, finding->path));
}

static bool is_claimed(const struct authors *authors, const struct finding *finding)
{
    LIST_EACH (claim, &authors->claims, struct claim, link) {
        if (covers(claim, finding))
            return true;
    }
    return false;
}

void authors_claim(struct authors *authors, struct claim *claim, bool is_late)
{
    list_append(&authors->claims, &claim->link);
    if (!is_late)
        return;
    LIST_EACH (held, &authors->findings, struct held, link)
        held->is_yours |= covers(claim, &held->finding);
}

static bool have_same_edits(const struct recorded *one, const struct recorded *other)
{
    const struct list_link *a = one->edits.first, *b = other->edits.first;
    while (a && b &&
           text_equals(CONTAINER_OF(a, const struct edit, link)->path,
                       CONTAINER_OF(b, const struct edit, link)->path)) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
}

/* A server that keeps writing into an ignored directory must not fill the log. */
static bool is_repetition(const struct recorded *step)
{
    const struct recorded *previous = LIST_ITEM(step->link.previous, struct recorded, link);
    return step->about.author == AUTHOR_SANDBOX && !steps_has_content(step) && previous &&
           previous->about.author == AUTHOR_SANDBOX && !steps_has_content(previous) &&
           have_same_edits(step, previous);
}

static void close_step(struct authors *authors, struct open_step *open)
{
    steps_close(open->step);
    if (!steps_is_listed(open->step) || is_repetition(open->step))
        ledger_drop_step(authors->ledger, open->step);
    list_remove(&authors->open, &open->link);
    buf_free(&open->turns);
    free(open);
}

/* Takes over `turns` and `terminals`. */
static struct open_step *find_or_open(struct authors *authors, enum timeline_author author,
                                      struct buf turns, struct strings terminals, int64_t ends)
{
    LIST_EACH (open, &authors->open, struct open_step, link) {
        if (open->step->about.author != author || open->turns.length != turns.length ||
            (turns.length > 0 && memcmp(open->turns.data, turns.data, turns.length) != 0))
            continue;
        buf_free(&turns);
        strings_free(&terminals);
        return open;
    }
    struct steps *steps = &authors->ledger->steps;
    const struct timeline_step about = {
        .id = steps->last_id + 1, .author = author, .terminals = terminals};
    struct open_step *open = MEM_NEW(struct open_step);
    *open = (struct open_step){.step = steps_add(steps, about), .turns = turns, .ends = ends};
    list_append(&authors->open, &open->link);
    ledger_note_step(authors->ledger, open->step);
    return open;
}

/* A turn parts the sandbox's bursts, as quiet does. */
static void close_bursts_before(struct authors *authors, const struct finding *finding,
                                bool is_in_turn)
{
    LIST_EACH (open, &authors->open, struct open_step, link) {
        if (is_burst(open) && (open->ends < finding->first ||
                               (is_in_turn && open->step->about.author == AUTHOR_SANDBOX)))
            close_step(authors, open);
    }
}

static struct recorded *step_for(struct authors *authors, const struct held *held)
{
    const struct finding *finding = &held->finding;
    struct buf turns = {0};
    struct strings terminals = {0};
    int64_t ends = CLOCK_NEVER;
    LIST_EACH (turn, &authors->turns, struct turn, link) {
        if (held->is_yours || finding->last < turn->began || finding->last > turn->ended ||
            strings_contain(&terminals, turn->terminal))
            continue;
        buf_append(&turns, &turn->number, sizeof turn->number);
        strings_add(&terminals, turn->terminal);
        ends = SMALLER(ends, turn->ended);
    }
    close_bursts_before(authors, finding, terminals.count > 0);
    if (terminals.count > 0)
        return find_or_open(authors, AUTHOR_AGENT, turns, terminals, ends)->step;
    ends = finding->last + AUTHORS_QUIET_MS;
    struct open_step *burst =
        find_or_open(authors, held->is_yours ? AUTHOR_YOU : AUTHOR_SANDBOX, turns, terminals, ends);
    if (finding->after.type != CAPTURE_OMITTED)
        burst->ends = LARGER(burst->ends, ends);
    return burst->step;
}

static void record(struct authors *authors, const struct finding *finding, struct recorded *step)
{
    struct ledger *ledger = authors->ledger;
    ledger_note_known(ledger, finding->path, &finding->after, finding->stamp);
    if (!step)
        return;
    const uint64_t order = ledger->steps.last_edit + 1;
    const struct edit edit = {.path = (char *)finding->path,
                              .before = finding->before,
                              .after = finding->after,
                              .began = order,
                              .ended = order,
                              .time = clock_wall_ms() - (clock_ms() - finding->last)};
    steps_add_edit(&ledger->steps, step, &edit);
    ledger_note_edit(ledger, step, &edit);
}

void authors_take(struct authors *authors, const struct finding *finding)
{
    if (authors->undo || (!finding->is_change && authors->findings.count == 0)) {
        record(authors, finding, finding->is_change ? authors->undo : NULL);
        return;
    }
    struct held *held = MEM_NEW(struct held);
    *held = (struct held){.finding = *finding, .is_yours = is_claimed(authors, finding)};
    held->finding.path = mem_string(finding->path);
    blobs_hold(authors->ledger->blobs, &finding->before, BLOB_IN_STEP);
    blobs_hold(authors->ledger->blobs, &finding->after, BLOB_IN_STEP);
    list_append(&authors->findings, &held->link);
}

void authors_settle(struct authors *authors, int64_t now)
{
    LIST_EACH (held, &authors->findings, struct held, link) {
        const struct finding *finding = &held->finding;
        if (!held->is_yours && finding->last > authors->certain_until &&
            finding->last + HOLD_MS > now)
            return;
        record(authors, finding, finding->is_change ? step_for(authors, held) : NULL);
        blobs_release(authors->ledger->blobs, &finding->before, BLOB_IN_STEP);
        blobs_release(authors->ledger->blobs, &finding->after, BLOB_IN_STEP);
        list_remove(&authors->findings, &held->link);
        free((char *)finding->path);
        free(held);
    }
}

static void forget_turn(struct authors *authors, struct turn *turn)
{
    list_remove(&authors->turns, &turn->link);
    free(turn->terminal);
    free(turn);
}

void authors_close_finished(struct authors *authors, int64_t time)
{
    LIST_EACH (held, &authors->findings, struct held, link)
        time = SMALLER(time, held->finding.first);
    LIST_EACH (open, &authors->open, struct open_step, link) {
        if (open->ends < time)
            close_step(authors, open);
    }
    LIST_EACH (turn, &authors->turns, struct turn, link) {
        if (turn->ended < time)
            forget_turn(authors, turn);
    }
}

void authors_close_bursts(struct authors *authors)
{
    LIST_EACH (open, &authors->open, struct open_step, link) {
        if (open->ends != CLOCK_NEVER)
            close_step(authors, open);
    }
}

void authors_close(struct authors *authors, const struct recorded *step)
{
    LIST_EACH (open, &authors->open, struct open_step, link) {
        if (!step || open->step == step)
            close_step(authors, open);
    }
}

int64_t authors_due(const struct authors *authors)
{
    const struct held *held = LIST_ITEM(authors->findings.first, struct held, link);
    if (held)
        return held->finding.last + HOLD_MS;
    int64_t due = CLOCK_NEVER;
    LIST_EACH (open, &authors->open, struct open_step, link)
        due = open->ends < due ? open->ends + 1 : due;
    return due;
}

void authors_free(struct authors *authors)
{
    authors_settle(authors, CLOCK_NEVER);
    authors_close(authors, NULL);
    LIST_EACH (turn, &authors->turns, struct turn, link)
        forget_turn(authors, turn);
}
