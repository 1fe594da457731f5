/* What programs say about themselves with OSC 7501, the Program Status Protocol. */
#pragma once

#include "core/base/list.h"

#include <stdint.h>

enum {
    VT_REPORT_MAX = 4096,  /* bytes of one sequence */
    VT_REPORTS_KEPT = 128, /* past this the stalest goes */
    VT_REPORT_ID_MAX = 128,
    VT_REPORT_ID_NAMES = 8,
    VT_REPORT_NAME_MAX = 32,
    VT_REPORT_TITLE_MAX = 192,
    VT_REPORT_MESSAGE_MAX = 2048,
};

#define VT_REPORT_ABILITIES                                                                        \
    "?:states=idle,working,done,blocked,error:kinds=permission,question,auth"

enum vt_report_state {
    VT_REPORT_IDLE,
    VT_REPORT_WORKING,
    VT_REPORT_BLOCKED,
    VT_REPORT_DONE,
    VT_REPORT_ERROR,
};

/* The texts are printable, and "" where the program gave none. */
struct vt_report {
    struct list_link link;
    enum vt_report_state state;
    uint64_t entered; /* the `version` at which it took that state */
    char id[VT_REPORT_ID_MAX + 1];
    char app[VT_REPORT_NAME_MAX + 1];
    char message[]; /* its msg, else its title */
};

/* A zeroed one is empty. */
struct vt_reports {
    struct list records; /* of struct vt_report, the stalest first */
    uint64_t version;    /* rises with each report that is taken */
};

/* Takes what follows "7501;". A report that breaks a rule changes nothing. */
void vt_reports_take(struct vt_reports *reports, const char *text);
/* At a shell's prompt nothing is working or blocked any more. */
void vt_reports_drop_active(struct vt_reports *reports);
void vt_reports_clear(struct vt_reports *reports);

/* The one that speaks for all: blocked before working, then the newest. NULL if there is none. */
const struct vt_report *vt_reports_foremost(const struct vt_reports *reports);
/* Its own `app`, or that of its nearest ancestor that has one; else "". */
const char *vt_reports_app(const struct vt_reports *reports, const struct vt_report *report);
