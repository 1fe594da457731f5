/* The edits that a request is about, by path. They are copies, and hold their contents. */
#pragma once

#include "guest/history/steps.h"

struct selection {
    struct blobs *blobs;
    struct edit *edits; /* by path, and then oldest first */
    size_t count;
    size_t capacity;
};

/* The edits of one path. */
struct run {
    const struct edit *edits;
    size_t count;
};

/*
 * Whether it is at or under one of the request's paths. For an undo, a directory above one counts
 * too if the step made or removed it.
 */
bool selection_covers(const struct timeline_request *request, const struct edit *edit);

struct selection selection_of_step(const struct steps *steps, const struct recorded *step,
                                   const struct timeline_request *request);
/* One edit for each path: the sum of everybody's since that time. */
struct selection selection_since(const struct steps *steps, int64_t time,
                                 const struct timeline_request *request);
void selection_free(struct selection *selection);

/* Start with a zeroed run. False after the last. */
bool selection_next(const struct selection *selection, struct run *run);
/* The capture that says why the run is left out; or NULL. */
const struct capture *selection_omitted(const struct run *run);
