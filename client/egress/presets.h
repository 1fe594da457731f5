/* The short names that --inject takes. */
#pragma once

#include "core/base/mem.h"

#define PRESETS_NAMES "anthropic, claude, openai, codex, gemini, copilot, github or git"
#define PRESETS_PLACEHOLDER "injected-by-the-egress-proxy"
/* The part of a secret that holds it as it was given. */
#define PRESETS_PLAIN_PART "value"

/* One injection of a preset, whose secret has the preset's name. */
struct preset {
    const char *name;
    const char *host;
    const char *header;
    const char *format;
    const char *variable;    /* may be NULL */
    const char *placeholder; /* some programs look at how a key begins */
    const char *part;        /* of the secret */
};

/* The next of that name after `previous`, or the first if that is NULL; else NULL. */
const struct preset *presets_next(const char *name, const struct preset *previous);
/* A further part that the secret must be stored with, to free; or NULL. */
char *presets_derive(const char *secret, const char *value, const char **part);
