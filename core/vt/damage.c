#include "core/vt/damage.h"

#define UNSEEN UINT64_MAX

void vt_damage_free(struct vt_damage *damage)
{
    free(damage->stamps);
    *damage = (struct vt_damage){0};
}

void vt_damage_reset(struct vt_damage *damage)
{
    for (int y = 0; y < damage->rows; y++)
        damage->stamps[y] = UNSEEN;
}

static void follow_size(struct vt_damage *damage, const struct vt_screen *screen)
{
    if (damage->rows != screen->rows || damage->columns != screen->columns) {
        damage->rows = screen->rows;
        damage->columns = screen->columns;
        damage->stamps = mem_resize(damage->stamps, (size_t)screen->rows, sizeof(*damage->stamps));
        vt_damage_reset(damage);
    }
}

/* Where the reader last saw the row that is now at `y`, or -1. */
static int find_origin(const struct vt_damage *damage, const struct vt_screen *screen, int y)
{
    uint64_t stamp = screen->lines[y]->stamp;
    if (stamp == 0 || stamp > damage->last_stamp || stamp == damage->stamps[y])
        return -1;
    for (int origin = 0; origin < damage->rows; origin++) {
        if (damage->stamps[origin] == stamp)
            return origin;
    }
    return -1;
}

static bool has_moved_by(const struct vt_damage *damage, const struct vt_screen *screen, int y,
                         int count)
{
    return y >= 0 && y < screen->rows && y + count >= 0 && y + count < screen->rows &&
           damage->stamps[y + count] == screen->lines[y]->stamp;
}

static void apply(struct vt_damage *damage, const struct vt_scroll *scroll)
{
    int distance = abs(scroll->count);
    int kept = scroll->bottom - scroll->top + 1 - distance;
    uint64_t *top = damage->stamps + scroll->top;
    bool up = scroll->count > 0;
    memmove(up ? top : top + distance, up ? top + distance : top, (size_t)kept * sizeof(*top));
    uint64_t *uncovered = up ? top + kept : top;
    for (int i = 0; i < distance; i++)
        uncovered[i] = UNSEEN;
}

bool vt_damage_take_scroll(struct vt_damage *damage, const struct vt_screen *screen,
                           struct vt_scroll *scroll)
{
    follow_size(damage, screen);
    int best = 0;
    for (int y = 0; y < screen->rows; y++) {
        int origin = find_origin(damage, screen, y);
        if (origin < 0)
            continue;
        int count = origin - y;
        int first = y;
        while (has_moved_by(damage, screen, first - 1, count))
            first--;
        while (has_moved_by(damage, screen, y + 1, count))
            y++;
        if (y - first + 1 > best) {
            best = y - first + 1;
            *scroll =
                (struct vt_scroll){SMALLER(first, first + count), LARGER(y, y + count), count};
        }
    }
    if (best > 0)
        apply(damage, scroll);
    return best > 0;
}

bool vt_damage_take_row(struct vt_damage *damage, const struct vt_screen *screen, int row)
{
    follow_size(damage, screen);
    uint64_t stamp = screen->lines[row]->stamp;
    bool changed = damage->stamps[row] != stamp;
    damage->stamps[row] = stamp;
    damage->last_stamp = LARGER(damage->last_stamp, stamp);
    return changed;
}
