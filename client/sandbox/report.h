/* What a provider says of a sandbox, checked. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"

#define REPORT_NONCE_LABEL "easel-nonce"

enum { REPORT_ID_LIMIT = 128, REPORT_NONCE_SIZE = 33 };

struct report {
    char *id;
    char *label; /* NULL unless it is safe as a name */
    enum sandbox_state state;
    char state_word[32]; /* the service's own */
    /* For a word that leaves open whether it runs: the likelier state. Else SANDBOX_UNKNOWN. */
    enum sandbox_state guess;
    char nonce[REPORT_NONCE_SIZE];
    bool tells_idle;
    int64_t idle_seconds; /* 0: it is never suspended for that */
    int64_t deadline; /* by clock_ms: when it stops unless it is kept awake; 0 where none is set */
    /* Only its kind reads these. A member of `own` stands until a report that is whole lacks it. */
    cJSON *egress;
    cJSON *own;
    bool is_whole; /* it was asked for by itself; a listing or a resume may leave policies out */
};

struct reports {
    struct report *items;
    size_t count;
    size_t capacity;
};

/* Any text may be NULL. EPROTO without a usable id. Free `report` either way. */
int report_start(struct report *report, const char *id, const char *label, const char *nonce,
                 const char *state_word, struct error *error);
/* Moves a member of `from`, if there is one, into `own`. */
void report_keep(struct report *report, cJSON *from, const char *key);
/* For a sandbox of which only the id, which is its name too, and the state are known. */
void report_name(struct report *report, const char *id, enum sandbox_state state);
struct report report_copy(const struct report *report);
void report_free(struct report *report);
bool report_is_id(const char *text);
/* One printable path component that no command line would take for something else. */
bool report_is_name(const char *text);

/* A zeroed report at the end. */
NEVER_NULL struct report *reports_add(struct reports *reports);
/* Fails once there are PROVIDER_SANDBOX_LIMIT. */
int reports_check_limit(const struct reports *reports, struct error *error);
void reports_free(struct reports *reports);
