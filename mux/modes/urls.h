/* The menu of a pane's web addresses, to copy or open. */
#pragma once

struct pane;
struct ui;

void urls_show(struct ui *ui, struct pane *pane);
