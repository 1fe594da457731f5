#include "mux/modes/copy/copy.h"
#include "mux/modes/drop.h"
#include "mux/modes/menu.h"
#include "mux/modes/popup.h"
#include "mux/modes/prompt.h"
#include "mux/modes/review.h"

const struct mode_kind *const mode_table[] = {
    &copy_mode, &search_mode, &popup_mode, &menu_mode, &review_mode, &prompt_mode, &drop_mode, NULL,
};
