/* Getting a new token: from token_command, else a service principal, else the az CLI. */
#pragma once

#include "client/sandbox/provider.h"

enum { SOURCE_TOKEN_LIMIT = 24000 };

struct minted {
    char *token;
    int64_t expires; /* seconds since 1970; 0 where unknown */
};

/* Fails with SANDBOX_NO_ENTRY, SANDBOX_UNREACHABLE or ECANCELED. */
int source_mint(struct task *task, struct provider *provider, struct minted *minted,
                struct error *error);
/* Changes when the settings or variables would give another identity's token. */
uint64_t source_fingerprint(const struct provider_settings *settings);
