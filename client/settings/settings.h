/* The settings file, checked, with defaults filled in. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/term/rules.h"

#include <stdint.h>

enum { SETTINGS_NAME_LIMIT = 128, SETTINGS_PROVIDER_LIMIT = 256 };

struct provider_type;

/* A text that is not set is NULL. */
struct provider_settings {
    char *name;
    const struct provider_type *type;
    char *root; /* absolute and checked */
    char *user;
    bool guest;
    bool trust;
    bool wake_on_access; /* false: only on a cache miss */
    bool merge;          /* a save takes in what the sandbox changed meanwhile */
    bool undo;           /* the guest records a history */
    bool share_link;
    char *egress;
    struct strings egress_accept; /* fields of a reported policy that the user vouches for */
    int64_t requests_per_minute;  /* 0: no limit */
    int64_t timeout_ms;
    char *endpoint; /* without a final slash */
    char *ca_file;
    void *own;            /* what only its type has */
    struct strings lines; /* its section as written, each KEY=VALUE */
};

/* A line of a section that another part of easel interprets. Key and value keep their case. */
struct settings_entry {
    char *key;
    char *value; /* without its quotes and comment */
    uint32_t line;
};

struct settings {
    char *path;
    char *remark; /* why a default provider is missing; or NULL */
    char *hidden; /* says that the file's providers hide existing sandboxes; or NULL */
    struct provider_settings *providers;
    size_t provider_count;
    struct settings_entry *mux; /* the [mux] section, in order */
    size_t mux_count;
    struct settings_entry *defaults; /* the [new] section, in order */
    size_t defaults_count;
    int64_t cache_bytes;      /* from the [mount] section */
    struct error mount_fault; /* its first wrong line, which stops only a mount */
    struct rules rules;       /* the [status] section */
    struct error rules_fault; /* its first wrong line, which stops only what needs the rules */
};

/* From the user's file, which may be missing. */
int settings_load(struct settings **settings, struct error *error);
int settings_parse(const char *path, const char *text, size_t length, struct settings **settings,
                   struct error *error);
void settings_free(struct settings *settings);
/* Puts the file and the line before an error that is set, and passes `code` on. */
int settings_blame(const struct settings *settings, uint32_t line, int code, struct error *error);
