#include "tests/unit/unit.h"

#include "mux/layout/merge.h"

/* Each word is a window: its key, and then those of its panes. */
static cJSON *record_of(const char *words)
{
    cJSON *record = cJSON_CreateObject();
    cJSON *windows = cJSON_AddArrayToObject(record, "windows");
    cJSON *tiles = NULL;
    for (; *words; words++) {
        if (*words == ' ') {
            tiles = NULL;
            continue;
        }
        cJSON *object = cJSON_CreateObject();
        cJSON_AddStringToObject(object, "key", (char[]){*words, '\0'});
        cJSON_AddItemToArray(tiles ? tiles : windows, object);
        tiles = tiles ? tiles : cJSON_AddArrayToObject(object, "tiles");
    }
    return record;
}

static void changes_of_both_screens_are_kept(void **state)
{
    static const char *const cases[][4] = {
        /* base, ours, theirs, merged */
        {"Aa", "Aa Bb", "Aa Cc", "Aa Bb Cc"}, {"Aa Bb", "Aa", "Aa Bb", "Aa"},
        {"Aa Bb", "Aa Bb", "Aac", "Aac"},     {"Aa", "Aab", "Aac", "Aab cc"},
        {"Aa Bb", "Aa", "Aa Bbc", "Aa cc"},   {"Aa Bb", "Aa Bbc", "Aa", "Aa Bbc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *records[5];
        for (size_t j = 0; j < 4; j++)
            records[j] = record_of(cases[i][j]);
        records[4] = merge_records(records[0], records[1], records[2]);
        assert_true(merge_same_text(records[3], records[4]));
        for (size_t j = 0; j < COUNT_OF(records); j++)
            cJSON_Delete(records[j]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(changes_of_both_screens_are_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
