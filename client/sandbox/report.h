/* What a provider says of a sandbox, checked. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"

#define REPORT_NONCE_LABEL "easel-nonce"

enum { REPORT_ID_LIMIT = 128 };

struct report {
    char *id;
    char *label; /* NULL unless it is safe as a name */
    enum sandbox_state state;
    char state_word[32]; /* the service's own */
    char nonce[33];
    cJSON *lifecycle;
    cJSON *egress;
    bool is_whole; /* it was asked for by itself; a listing or a resume may leave policies out */
};

struct reports {
    struct report *items;
    size_t count;
    size_t capacity;
};

/* Takes the policies out of `sandbox`. EPROTO without a usable id. Free `report` either way. */
int report_parse(cJSON *sandbox, struct report *report, struct error *error);
/* For a sandbox of which only the id, which is its name too, and the state are known. */
void report_name(struct report *report, const char *id, enum sandbox_state state);
void report_free(struct report *report);
bool report_is_id(const char *text);
/* One printable path component that no command line would take for something else. */
bool report_is_name(const char *text);

/* A zeroed report at the end. */
NEVER_NULL struct report *reports_add(struct reports *reports);
void reports_free(struct reports *reports);
