/* Commands for working beside an agent: who waits, and what crosses between sandbox and laptop. */
#include "mux/actions/actions.h"
#include "mux/modes/drop.h"
#include "mux/modes/inbox.h"
#include "mux/modes/locations.h"
#include "mux/modes/ports.h"
#include "mux/modes/review.h"

static int choose_waiting(struct ui *ui, const struct action_call *call, struct error *error)
{
    inbox_show(ui);
    return 0;
}

static int choose_file(struct ui *ui, const struct action_call *call, struct error *error)
{
    locations_show(ui, layout_pane(ui->layout));
    return 0;
}

static int review(struct ui *ui, const struct action_call *call, struct error *error)
{
    review_show(ui, layout_pane(ui->layout)->sandbox);
    return 0;
}

static int choose_port(struct ui *ui, const struct action_call *call, struct error *error)
{
    ports_show(ui);
    return 0;
}

static int open_offer(struct ui *ui, const struct action_call *call, struct error *error)
{
    return offer_accept(ui->layout, error);
}

static int dismiss_offer(struct ui *ui, const struct action_call *call, struct error *error)
{
    return offer_dismiss(ui->layout, error);
}

static int paste_image(struct ui *ui, const struct action_call *call, struct error *error)
{
    return drop_clipboard(ui, layout_pane(ui->layout), error);
}

const struct action handover_actions[] = {
    {"inbox", NULL, "", "", "List everyone who waits", 0, ACTION_WINDOWS, choose_waiting},
    {"review", NULL, "", "", "Review and undo the changes in this sandbox", 0, ACTION_LAYOUT,
     review},
    {"choose-file", NULL, "", "", "Open a path:line of the pane in your editor", 0, ACTION_LAYOUT,
     choose_file},
    {"choose-port", NULL, "", "", "Open a sandbox's port in the browser", 0, ACTION_ANYTIME,
     choose_port},
    {"open-offer", NULL, "", "", "Open the address that a sandbox offers", 0, ACTION_ANYTIME,
     open_offer},
    {"dismiss-offer", NULL, "", "", "Decline that address", 0, ACTION_ANYTIME, dismiss_offer},
    {"upload-image", NULL, "", "", "Upload the clipboard's image and paste its path", 0,
     ACTION_PANE, paste_image},
    {0},
};
