#include "client/history/wording.h"

#include "core/base/clock.h"

#include <inttypes.h>
#include <time.h>

char *wording_author(const struct timeline_step *step)
{
    if (step->author == AUTHOR_UNDO)
        return mem_format("undo of %" PRIu64, step->undoes);
    if (step->terminals.count == 0)
        return mem_string(timeline_author_name(step->author));
    char *names = strings_join(&step->terminals, " and ");
    char *text = mem_format("agent%s in %s", step->terminals.count > 1 ? "s" : "", names);
    free(names);
    return text;
}

char *wording_time(const struct timeline_step *step)
{
    struct tm then = {0}, now = {0};
    localtime_r(&(time_t){step->time / 1000}, &then);
    localtime_r(&(time_t){time(NULL)}, &now);
    const bool is_today = then.tm_yday == now.tm_yday && then.tm_year == now.tm_year;
    return mem_string(
        clock_local(step->time, is_today ? CLOCK_TIME_OF_DAY : CLOCK_DATE_MINUTES).text);
}

const char *wording_state(const struct timeline_step *step)
{
    if (step->is_undone)
        return "undone";
    return step->is_open ? "running" : "";
}

static char *end_list(struct buf *text, uint64_t shown, uint64_t total)
{
    if (total > shown)
        buf_printf(text, " and %" PRIu64 " more", total - shown);
    return buf_take(text);
}

char *wording_paths(const struct strings *paths, uint64_t total, size_t most)
{
    struct buf text = {0};
    const size_t shown = SMALLER(paths->count, most);
    for (size_t i = 0; i < shown; i++)
        buf_printf(&text, "%s%s", i ? ", " : "", paths->items[i]);
    return end_list(&text, shown, total);
}

const char *wording_omission(enum omission omission)
{
    static const char *const reasons[] = {
        [OMISSION_GIT] = "git's own",
        [OMISSION_IGNORED] = "ignored",
        [OMISSION_LARGE] = "over 16 MiB",
        [OMISSION_UNREADABLE] = "unreadable",
        [OMISSION_SPECIAL] = "a special file",
        [OMISSION_EARLY] = "changed before it was first stored",
        [OMISSION_LOST] = "lost from the store",
    };
    return reasons[omission];
}

char *wording_omissions(const struct omissions *omissions, size_t most)
{
    struct buf text = {0};
    const size_t shown = SMALLER(omissions->count, most);
    for (size_t i = 0; i < shown; i++)
        buf_printf(&text, "%s%s (%s)", i ? ", " : "", omissions->items[i].path,
                   wording_omission(omissions->items[i].omission));
    return end_list(&text, shown, omissions->count);
}
