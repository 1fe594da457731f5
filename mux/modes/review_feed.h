/* What the review shows, fetched in the background; and its undos. */
#pragma once

#include "client/history/inquiry.h"
#include "client/history/patch.h"
#include "mux/modes/mode.h"

/* A step, or one of its paths. */
struct review_subject {
    uint64_t step; /* 0: none */
    char *path;
};

struct review_line {
    enum patch_line kind;
    char *text;       /* printable */
    const char *path; /* of its file; NULL for a remark */
    uint64_t number;  /* in that file, after the step */
};

struct review_diff {
    struct review_subject subject;
    struct review_line *lines;
    size_t count;
    size_t capacity;
    struct strings paths;
};

struct review_feed {
    struct reply log;
    uint64_t log_count;   /* how often that has been read */
    struct error problem; /* of the last time */
    struct review_diff diff;
};

NEVER_NULL struct review_feed *review_feed_open(struct ui *ui, struct sandbox *sandbox);
/* An undo that was asked for is still made. */
void review_feed_close(struct review_feed *feed);

void review_feed_reload(struct review_feed *feed);
/* Returns whether the diff is that subject's already. */
bool review_feed_want(struct review_feed *feed, const struct review_subject *subject);
/* The outcome becomes a message. False while another is under way. */
bool review_feed_undo(struct review_feed *feed, const struct review_subject *subject, bool forces);

/* Makes `to` a copy of `from`, or with NULL none. */
void review_subject_set(struct review_subject *to, const struct review_subject *from);
bool review_subject_equals(const struct review_subject *a, const struct review_subject *b);
