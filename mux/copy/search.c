#include "mux/copy/state.h"

#include "mux/dialog/prompt.h"
#include "mux/state.h"

enum { LINES_AT_A_TIME = 20000 };

void search_ask(struct copy *copy, bool backward)
{
    struct search *search = &copy->search;
    free(search->earlier_text);
    *search = (struct search){.earlier_text = search->text,
                              .backward = backward,
                              .start = copy->cursor,
                              .start_top = copy->top};
    prompt_for_search(copy->pane->mux, backward ? "search up" : "search down");
}

static void run(struct copy *copy, bool backward)
{
    struct search *search = &copy->search;
    search->running = search->text && *search->text;
    search->runs_backward = backward;
    search->came_round = search->failed = false;
    search->from = copy->cursor;
    search->line = copy->cursor.line;
    search_continue(copy);
}

static void go_back(struct copy *copy)
{
    copy->cursor = copy->search.start;
    copy->top = copy->search.start_top;
    copy_follow_cursor(copy);
}

void copy_search_for(struct pane *pane, const char *text)
{
    struct copy *copy = pane->copy;
    free(copy->search.text);
    copy->search.text = *text ? mem_string(text) : NULL;
    go_back(copy);
    run(copy, copy->search.backward);
}

void copy_search_on(struct pane *pane, bool backward)
{
    if (!pane->copy->search.text)
        pane->copy->search.text = mem_string(pane->copy->search.earlier_text);
    run(pane->copy, backward);
}

void copy_search_end(struct pane *pane, bool accepted)
{
    if (!accepted)
        copy_search_for(pane, "");
    else if (!pane->copy->search.text)
        copy_search_on(pane, pane->copy->search.backward);
}

static bool find_nearest(struct search *search, struct passage *passage, struct spot *found)
{
    bool any = false;
    for (ptrdiff_t at = passage_find(passage, search->text, 0); at >= 0;
         at = passage_find(passage, search->text, (size_t)at + 1)) {
        const struct spot spot = passage->spots[at];
        bool ahead = search->runs_backward ? spot_is_before(spot, search->from)
                                           : spot_is_before(search->from, spot);
        if ((ahead || search->came_round) && (search->runs_backward || !any)) {
            *found = spot;
            any = true;
        }
    }
    return any;
}

/* From one end of the history it goes on at the other, once. */
static void advance(struct copy *copy, const struct passage *passage)
{
    struct search *search = &copy->search;
    const uint64_t oldest = passage_oldest(copy->scrollback);
    const uint64_t end = scrollback_range(copy->scrollback).end;
    if (search->runs_backward ? passage->first > oldest : passage->end < end) {
        search->line = search->runs_backward ? passage->first - 1 : passage->end;
        return;
    }
    search->failed = search->came_round;
    search->running = !search->failed;
    search->came_round = true;
    search->line = search->runs_backward ? end - 1 : oldest;
}

static void show_match(struct copy *copy, struct spot spot)
{
    const uint64_t height = (uint64_t)copy->pane->area.height;
    copy->cursor = spot;
    if (spot.line <= copy->top || spot.line >= copy->top + height)
        copy->top = spot.line - SMALLER(spot.line, height / 2);
    copy->search.running = false;
    copy_follow_cursor(copy);
}

void search_continue(struct copy *copy)
{
    struct search *search = &copy->search;
    const uint64_t oldest = passage_oldest(copy->scrollback);
    struct passage passage = {0};
    struct spot found = {0};
    for (uint64_t done = 0; search->running; done += passage.end - passage.first) {
        search->line = LARGER(search->line, oldest);
        if (done > LINES_AT_A_TIME) {
            mux_redraw_at(copy->pane->mux, clock_ms() + 1);
            break;
        }
        if (!passage_read(&passage, copy->scrollback, search->line)) {
            scrollback_line(copy->scrollback, oldest); /* asks for all the rest */
            break;
        }
        if (find_nearest(search, &passage, &found))
            show_match(copy, found);
        else
            advance(copy, &passage);
    }
    passage_free(&passage);
    mux_redraw(copy->pane->mux);
}
