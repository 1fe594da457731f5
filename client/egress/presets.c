#include "client/egress/presets.h"

#include "core/base/base64.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

#define BASIC_PART "basic"
#define BEARER "Authorization", "Bearer {value}"
#define PLAIN PRESETS_PLACEHOLDER, PRESETS_PLAIN_PART
#define COPILOT(host)                                                                              \
    {                                                                                              \
        "copilot", host, BEARER, "COPILOT_GITHUB_TOKEN", "github_pat_" PLAIN                       \
    }

/* Declarations store the name, and policies are compared with them. So a row can never change. */
static const struct preset presets[] = {
    {"anthropic", "api.anthropic.com", "x-api-key", "{value}", "ANTHROPIC_API_KEY", PLAIN},
    {"claude", "api.anthropic.com", BEARER, "CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-" PLAIN},
    {"openai", "api.openai.com", BEARER, "OPENAI_API_KEY", PLAIN},
    {"codex", "api.openai.com", BEARER, "CODEX_API_KEY", "sk-" PLAIN},
    {"gemini", "generativelanguage.googleapis.com", "x-goog-api-key", "{value}", "GEMINI_API_KEY",
     PLAIN},
    COPILOT("api.github.com"),
    COPILOT("api.githubcopilot.com"),
    COPILOT("api.individual.githubcopilot.com"),
    COPILOT("api.business.githubcopilot.com"),
    COPILOT("api.enterprise.githubcopilot.com"),
    {"github", "api.github.com", BEARER, "GH_TOKEN", PLAIN},
    {"git", "github.com", "Authorization", "Basic {value}", NULL, NULL, BASIC_PART},
};

const struct preset *presets_next(const char *name, const struct preset *previous)
{
    for (const struct preset *each = previous ? previous + 1 : presets;
         each < presets + COUNT_OF(presets); each++)
        if (text_equals(each->name, name))
            return each;
    return NULL;
}

/* git signs in with a user and a password in base64, and no proxy's format can encode. */
char *presets_derive(const char *secret, const char *value, const char **part)
{
    if (strcasecmp(secret, "git") != 0)
        return NULL;
    char *pair = mem_format("x-access-token:%s", value);
    struct buf encoded = {0};
    base64_encode(&encoded, pair, strlen(pair));
    free(pair);
    *part = BASIC_PART;
    return buf_take(&encoded);
}
