/* The history's services, and their records (core/link/records.h). */
#pragma once

#include "core/base/strings.h"
#include "core/history/capture.h"

/* Opening: 1 to record, 0 not to. A client says so first in each session. */
#define SERVICE_HISTORY_SWITCH "history.switch"

/* One request, which is a struct timeline_request, any targets and END; and its reply. */
#define SERVICE_HISTORY "history"

/* Of the folders under the root through which copies pass. */
#define TIMELINE_UNRECORDED_PREFIX ".easel-copy-"

enum {
    TIMELINE_PIECE_SIZE = 256 * 1024,
    TIMELINE_CONTENTS_MAX = 256 << 20, /* sent for one path */
    TIMELINE_STEPS_MAX = 10000,
    TIMELINE_FILTER_MAX = 10000,
};

/* The values of these enumerations are stored, and travel between versions. */

enum timeline_question {
    TIMELINE_LOG,  /* for each step, newest first: STEP, then PATH and OMISSION */
    TIMELINE_DIFF, /* STEP if there is just one, then FILE and OMISSION */
    TIMELINE_PLAN, /* the same, with only the contents that an undo has to merge */
    TIMELINE_UNDO, /* takes TARGET records. OVERLAP records, or STEP if it changed anything */
};

/* What a record begins with. */
enum timeline_tag {
    TIMELINE_END,
    TIMELINE_FAILURE, /* {errno, text}; it ends the reply too */
    TIMELINE_WAIT,    /* a sign of life */
    TIMELINE_STEP,
    TIMELINE_PATH,     /* {path} */
    TIMELINE_OMISSION, /* {path, enum omission} */
    TIMELINE_CONTENT,  /* {whether it begins one, bytes}: for the next FILE or TARGET */
    TIMELINE_FILE,     /* {path, the capture now, a count of pairs of captures, each pair} */
    TIMELINE_TARGET,   /* {path, the capture that is expected there, the one to put there} */
    TIMELINE_OVERLAP,  /* {path, whether it is something that is not stored} */
};

enum timeline_author { AUTHOR_SANDBOX, AUTHOR_AGENT, AUTHOR_YOU, AUTHOR_UNDO };

struct timeline_request {
    enum timeline_question question;
    uint64_t step;        /* 0: the default one */
    int64_t since_ms;     /* for a diff, in place of a step; or -1. For an undo, the step's time */
    uint64_t path_limit;  /* for each step of a log */
    bool forces;          /* an undo */
    struct strings paths; /* only these, and what is under them; none: all */
};

struct timeline_step {
    uint64_t id;
    int64_t time; /* of its last change, by clock_wall_ms */
    enum timeline_author author;
    struct strings terminals; /* of the agents that were in a turn */
    uint64_t undoes;          /* for an undo, the step that it took back */
    bool is_open;
    bool is_undone;
    uint64_t path_count;
};

/* What is unpacked is to be freed, after a fault too. */
void timeline_pack_request(struct buf *out, const struct timeline_request *request);
struct timeline_request timeline_unpack_request(struct unpack *in);
void timeline_pack_step(struct buf *out, const struct timeline_step *step);
struct timeline_step timeline_unpack_step(struct unpack *in);

/* "sandbox", "agent", "you" or "undo". */
const char *timeline_author_name(enum timeline_author author);
