/* No edit is lost: each token ends in the sandbox or a conflict, or was discarded knowingly. */
#include "tests/sim/sim.h"

struct dated {
    int64_t second;
    struct text text;
};

struct oracle {
    uint8_t fates[TOKEN_LIMIT];
    uint32_t last_token;
    struct dated *versions;
    size_t count;
    size_t capacity;
};

struct oracle *oracle_new(void)
{
    return MEM_NEW(struct oracle);
}

void oracle_free(struct oracle *oracle)
{
    free(oracle->versions);
    free(oracle);
}

uint32_t oracle_token(struct sim *sim, enum fate fate)
{
    struct oracle *oracle = sim->oracle;
    if (oracle->last_token + 1 == TOKEN_LIMIT)
        sim_fail(sim, "the run is too long: it has no tokens left");
    else
        oracle->fates[++oracle->last_token] = fate;
    return oracle->last_token;
}

struct text oracle_text(struct sim *sim, enum fate fate)
{
    struct text text = {.count = LINES};
    for (uint32_t i = 0; i < LINES; i++)
        text.lines[i] = oracle_token(sim, fate);
    return text;
}

void oracle_mark(struct sim *sim, const struct text *text, enum fate fate)
{
    for (uint32_t i = 0; i < text->count; i++)
        sim->oracle->fates[text->lines[i] % TOKEN_LIMIT] |= fate;
}

void oracle_mark_local(struct sim *sim, const struct text *text, enum fate fate)
{
    for (uint32_t i = 0; i < text->count; i++)
        if (sim->oracle->fates[text->lines[i] % TOKEN_LIMIT] & FATE_LOCAL)
            sim->oracle->fates[text->lines[i] % TOKEN_LIMIT] |= fate;
}

void oracle_note_version(struct sim *sim, int64_t mtime, const struct text *text)
{
    struct oracle *oracle = sim->oracle;
    oracle->versions =
        mem_grow(oracle->versions, &oracle->capacity, oracle->count + 1, sizeof(struct dated));
    oracle->versions[oracle->count++] = (struct dated){mtime / FILE_SECOND, *text};
}

void oracle_carry_version(struct sim *sim, int64_t from, int64_t to)
{
    const struct oracle *oracle = sim->oracle;
    for (size_t i = 0, count = oracle->count; i < count && from / FILE_SECOND != to / FILE_SECOND;
         i++) {
        const struct dated version = oracle->versions[i];
        if (version.second == from / FILE_SECOND)
            oracle_note_version(sim, to, &version.text);
    }
}

void oracle_discard_version(struct sim *sim, int64_t mtime, bool only_local)
{
    const struct oracle *oracle = sim->oracle;
    for (size_t i = 0; i < oracle->count; i++)
        if (oracle->versions[i].second == mtime / FILE_SECOND)
            (only_local ? oracle_mark_local : oracle_mark)(sim, &oracle->versions[i].text,
                                                           FATE_DISCARDED);
}

void oracle_discard_under(struct sim *sim, const struct text *text, const struct text *ranged)
{
    for (uint32_t i = 0; i < SMALLER(text->count, ranged->count); i++)
        if (ranged->lines[i] && ranged->lines[i] != text->lines[i])
            oracle_mark(sim, &(struct text){1, {text->lines[i]}}, FATE_DISCARDED);
}

void oracle_discard_orphans(struct sim *sim)
{
    for (uint32_t token = 1; token <= sim->oracle->last_token; token++)
        if (sim->oracle->fates[token] & FATE_ORPHANED)
            sim->oracle->fates[token] |= FATE_DISCARDED;
}

void oracle_reckon(struct sim *sim)
{
    const struct sandbox *sandbox = sim->sandbox;
    for (size_t i = 0; i < sandbox->count; i++)
        oracle_mark(sim, &sandbox->entries[i].inode->text, FATE_PRESENT);
    for (uint32_t token = 1; token <= sim->oracle->last_token; token++) {
        const uint8_t fate = sim->oracle->fates[token];
        if (fate & FATE_PROMISED && !(fate & (FATE_DISCARDED | FATE_CONFLICT | FATE_PRESENT)))
            sim_fail(sim, "%s line %u is lost", fate & FATE_LOCAL ? "the user's" : "the sandbox's",
                     token);
    }
}
