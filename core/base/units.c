#include "core/base/units.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *suffix;
    int64_t factor;
};

/* By hand, since strtod takes signs, exponents, "nan" and the locale's comma. */
static const char *read_decimal(const char *text, double *value)
{
    const char *at = text;
    for (*value = 0; *at >= '0' && *at <= '9'; at++)
        *value = *value * 10 + (*at - '0');
    if (at == text)
        return NULL;
    if (*at == '.' && at[1] >= '0' && at[1] <= '9') {
        double place = 1;
        for (at++; *at >= '0' && *at <= '9'; at++) {
            place /= 10;
            *value += place * (*at - '0');
        }
    }
    return at + strspn(at, " ");
}

static bool read_scaled(const char *text, const struct unit *units, int64_t most, int64_t *scaled)
{
    double value = 0;
    const char *suffix = read_decimal(text, &value);
    for (; suffix && units->suffix; units++) {
        const double rounded = value * (double)units->factor + 0.5;
        if (strcasecmp(suffix, units->suffix) == 0 && rounded < (double)most + 1) {
            *scaled = (int64_t)rounded;
            return true;
        }
    }
    return false;
}

int units_parse_count(const char *text, int64_t least, int64_t most, int64_t *count,
                      struct error *error)
{
    char *end = NULL;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most)
        return error_set(error, EINVAL, "'%s' is not a whole number from %" PRId64 " to %" PRId64,
                         text, least, most);
    *count = value;
    return 0;
}

int units_parse_duration(const char *text, int64_t *milliseconds, struct error *error)
{
    static const struct unit units[] = {
        {"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}, {0},
    };
    if (!read_scaled(text, units, INT64_C(3650) * 86400000, milliseconds))
        return error_set(error, EINVAL, "'%s' is not a duration: write 90 (seconds), 30m or 8h",
                         text);
    return 0;
}

int units_parse_size(const char *text, int64_t *bytes, struct error *error)
{
#define SPELLINGS(letter, factor)                                                                  \
    {letter, factor}, {letter "b", factor}, {letter "i", factor},                                  \
    {                                                                                              \
        letter "ib", factor                                                                        \
    }
    static const struct unit units[] = {
        {"", 1}, SPELLINGS("k", 1 << 10), SPELLINGS("m", 1 << 20), SPELLINGS("g", 1 << 30), {0},
    };
    if (!read_scaled(text, units, INT64_C(1) << 50, bytes))
        return error_set(error, EINVAL, "'%s' is not a size: write 512M or 4G", text);
    return 0;
}

int units_parse_switch(const char *text, bool *on, struct error *error)
{
    static const char *const words[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2 == 1;
            return 0;
        }
    }
    return error_set(error, EINVAL, "'%s' is neither yes nor no", text);
}
