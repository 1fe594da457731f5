/* What listens in the sandboxes that the screen follows, to open in the browser. */
#pragma once

struct ui;

void ports_show(struct ui *ui);
