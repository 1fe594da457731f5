#include "mux/state.h"

#include "mux/window.h"

void mux_redraw(struct mux *mux)
{
    if (!mux->stale)
        condition_signal(&mux->stirred);
    mux->stale = true;
}

void mux_redraw_at(struct mux *mux, int64_t time)
{
    if (time < mux->redraw_at) {
        mux->redraw_at = time;
        condition_signal(&mux->stirred);
    }
}

void mux_leave(struct mux *mux)
{
    mux->leaving = true;
    condition_signal(&mux->turned);
}

void mux_pause(struct mux *mux)
{
    mux->pausing = true;
    condition_signal(&mux->turned);
}

struct pane *mux_pane(const struct mux *mux)
{
    return mux->current ? mux->current->focused : NULL;
}

void mux_set_files(struct mux *mux, uint64_t pending_writes, uint64_t conflicts)
{
    if (pending_writes != mux->pending_writes || conflicts != mux->conflicts)
        mux_redraw(mux);
    mux->pending_writes = pending_writes;
    mux->conflicts = conflicts;
}
