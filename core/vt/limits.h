/* The bounds of the emulator. They hold whatever a program prints or a sandbox claims. */
#pragma once

enum {
    VT_COLUMNS_MIN = 2, /* a wide character always fits */
    VT_COLUMNS_MAX = 2000,
    VT_ROWS_MAX = 1000,
    VT_HISTORY_DEFAULT = 10000, /* lines */
    VT_HISTORY_MAX = 1000000,
    VT_HISTORY_BYTES_MAX = 128 * 1024 * 1024,
    VT_CLUSTER_MAX = 64,            /* bytes of UTF-8 in one cell */
    VT_LINK_MAX = 8 * 1024,         /* a hyperlink's address */
    VT_ROW_STRINGS_MAX = 32 * 1024, /* the clusters and addresses of one row together */
    VT_ROW_LINKS_MAX = 256,         /* different addresses in one row */
    VT_TEXT_MAX = 1024,             /* a title or a notification; longer ones are cut */
    VT_CLIPBOARD_MAX = 1024 * 1024,
    VT_PARAMETERS_MAX = 32, /* of one control sequence */
    VT_PASTE_MAX = 4000 * 1000,
    VT_SYNCHRONIZED_MS = 1000, /* how long synchronized output may hold a screen back */
};
