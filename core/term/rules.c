#include "core/term/rules.h"

#include <string.h>
#include <strings.h>

static const struct rule built_in[] = {
    /* Codex. Its mark blinks. */
    {RULE_TITLE, TERM_STATE_BLOCKED, "^[ ! ] Action Required"},
    {RULE_TITLE, TERM_STATE_BLOCKED, "^[ . ] Action Required"},
    /* A braille spinner, by the first two bytes of U+2800 to U+28FF: Codex and others. */
    {RULE_TITLE, TERM_STATE_WORKING, "^\xe2\xa0"},
    {RULE_TITLE, TERM_STATE_WORKING, "^\xe2\xa1"},
    {RULE_TITLE, TERM_STATE_WORKING, "^\xe2\xa2"},
    {RULE_TITLE, TERM_STATE_WORKING, "^\xe2\xa3"},
    /* Gemini */
    {RULE_TITLE, TERM_STATE_BLOCKED, "^✋"},
    {RULE_TITLE, TERM_STATE_WORKING, "^✦"},
    {RULE_TITLE, TERM_STATE_WORKING, "^⏲"},
    {RULE_TITLE, TERM_STATE_IDLE, "^◇"},
    /* Claude Code, from before it reported. Its title is the same for a question and for an end. */
    {RULE_TITLE, TERM_STATE_WORKING, "^◐"},
    {RULE_TITLE, TERM_STATE_WORKING, "^◑"},
    {RULE_TITLE, TERM_STATE_WORKING, "^◒"},
    {RULE_TITLE, TERM_STATE_WORKING, "^◓"},
    {RULE_TITLE, TERM_STATE_IDLE, "^✳"},
    {RULE_SCREEN, TERM_STATE_BLOCKED, "Do you want to *❯ *. No*Esc to cancel"},
    /* opencode 1. The hints stand under the border of its prompt. */
    {RULE_SCREEN, TERM_STATE_BLOCKED, "Permission required*Allow once*Reject"},
    {RULE_SCREEN, TERM_STATE_WORKING, "╹▀▀▀* esc *interrupt*ctrl+p"},
    {RULE_SCREEN, TERM_STATE_IDLE, "╹▀▀▀*ctrl+p"},
};

static void add(struct rules *rules, struct rule rule)
{
    rules->items = mem_resize(rules->items, rules->count + 1, sizeof(rule));
    rule.pattern = mem_string(rule.pattern);
    rules->items[rules->count++] = rule;
}

int rules_parse(struct rules *rules, const char *key, const char *pattern, struct error *error)
{
    struct rule rule = {.pattern = pattern};
    const char *state = key;
    if (strncasecmp(key, "screen ", strlen("screen ")) == 0) {
        rule.place = RULE_SCREEN;
        state += strlen("screen");
        state += strspn(state, " ");
    }
    if (!term_state_parse(state, &rule.state))
        return error_set(error, EINVAL,
                         "'%s' is not a status: write working, blocked, done, error or idle, "
                         "perhaps after 'screen'",
                         key);
    if (!pattern[strspn(pattern, "^*")] || strlen(pattern) > RULES_PATTERN_MAX)
        return error_set(error, EINVAL, "'%s' needs a text to look for, of up to %d bytes", key,
                         RULES_PATTERN_MAX);
    if (rules->count == RULES_MAX)
        return error_set(error, EINVAL, "at most %d rules are allowed", RULES_MAX);
    add(rules, rule);
    return 0;
}

void rules_add_all(struct rules *rules, const struct rules *more)
{
    for (size_t i = 0; i < more->count; i++)
        add(rules, more->items[i]);
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free((char *)rules->items[i].pattern);
    free(rules->items);
    *rules = (struct rules){0};
}

void rules_pack(struct buf *out, const struct rules *rules)
{
    pack_number(out, rules->count);
    for (size_t i = 0; i < rules->count; i++) {
        pack_number(out, rules->items[i].place);
        pack_number(out, rules->items[i].state);
        pack_text(out, rules->items[i].pattern);
    }
}

void rules_unpack(struct unpack *in, struct rules *rules)
{
    for (uint64_t left = unpack_at_most(in, RULES_MAX); left > 0 && !in->failed; left--) {
        const uint64_t place = unpack_number(in);
        const uint64_t state = unpack_number(in);
        char *pattern = unpack_text(in, RULES_PATTERN_MAX);
        if (place <= RULE_SCREEN && state <= TERM_STATE_ERROR)
            add(rules, (struct rule){(enum rule_place)place, (enum term_state)state, pattern});
        free(pattern);
    }
}

static bool matches(const char *pattern, const char *text)
{
    const char *end = text + strlen(text);
    bool is_anchored = *pattern == '^';
    for (pattern += is_anchored; *pattern; is_anchored = false) {
        const size_t length = strcspn(pattern, "*");
        const char *found = memmem(text, (size_t)(end - text), pattern, length);
        if (!found || (is_anchored && found != text))
            return false;
        text = found + length;
        pattern += length + (pattern[length] == '*');
    }
    return true;
}

const struct rule *rules_match(const struct rules *rules, enum rule_place place, const char *text)
{
    for (size_t i = 0; i < rules->count + COUNT_OF(built_in); i++) {
        const struct rule *rule = i < rules->count ? &rules->items[i] : &built_in[i - rules->count];
        if (rule->place == place && matches(rule->pattern, text))
            return rule;
    }
    return NULL;
}
