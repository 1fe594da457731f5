#include "tests/unit/unit.h"

#include "core/base/mem.h"
#include "mux/layout/tile.h"

enum { MOST = 12 };

struct pane {
    char unused;
};

static struct tile *leaf_at(struct tile *root, uint64_t index)
{
    struct tile *leaf = tile_first(root);
    while (index-- > 0)
        leaf = tile_next(leaf);
    return leaf;
}

static void assert_each_cell_has_one_owner(struct tile *root)
{
    for (int y = 0; y < root->area.height; y++) {
        for (int x = 0; x < root->area.width; x++) {
            int owners = tile_before_border(root, x, y) != NULL;
            for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf))
                owners += rect_holds(leaf->area, x, y);
            assert_int_equal(owners, 1);
        }
    }
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf)) {
        const struct rect area = leaf->area;
        assert_true(area.width > 0 && area.height > 0 && leaf->share > 0);
        assert_true(rect_holds(root->area, area.x + area.width - 1, area.y + area.height - 1));
    }
}

/* Returns the change in the number of panes. */
static int change_at_random(struct tile *root, struct pane *pane, uint64_t *seed)
{
    const int count = tile_count(root);
    struct tile *leaf = leaf_at(root, unit_random(seed, (uint64_t)count));
    const bool stacked = unit_random(seed, 2);
    const uint64_t choice = unit_random(seed, 10);
    if (choice < 4 && count < MOST) {
        tile_split(leaf, pane, stacked, unit_random(seed, 2), (int)unit_random(seed, 20));
        return 1;
    }
    if (choice < 7 && count > 1) {
        tile_remove(leaf);
        return -1;
    }
    if (choice == 9)
        tile_apply_preset(root, (enum tile_preset)unit_random(seed, TILE_PRESET_COUNT));
    else if (tile_resizable(leaf, stacked))
        tile_move_border(tile_resizable(leaf, stacked), (int)unit_random(seed, 41) - 20);
    return 0;
}

static void panes_and_borders_fill_any_window(void **state)
{
    struct pane pane;
    uint64_t seed = 1;
    struct tile *root = tile_add(NULL, NULL, 1);
    tile_add(root, &pane, 1);
    for (int step = 0, count = 1; step < 3000; step++) {
        tile_arrange(root, 1 + (int)unit_random(&seed, 30), 1 + (int)unit_random(&seed, 15));
        assert_each_cell_has_one_owner(root);
        count += change_at_random(root, &pane, &seed);
        assert_int_equal(tile_count(root), count);
    }
    tile_free(root);
}

static void sizes_come_back_after_a_tiny_window(void **state)
{
    struct pane panes[2];
    struct tile *root = tile_add(NULL, NULL, 1);
    struct tile *left = tile_add(root, &panes[0], 1);
    tile_arrange(root, 80, 23);
    tile_split(left, &panes[1], false, false, 0);
    tile_arrange(root, 80, 23);
    assert_int_equal(left->area.width, 40);
    tile_move_border(left, -13);
    assert_false(tile_arrange(root, 1, 1));
    assert_true(tile_arrange(root, 80, 23));
    assert_int_equal(left->area.width, 27);
    assert_int_equal(tile_of(root, &panes[1])->area.width, 52);
    tile_free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(panes_and_borders_fill_any_window),
        cmocka_unit_test(sizes_come_back_after_a_tiny_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
