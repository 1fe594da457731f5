/* The menu of a pane's web addresses, to copy or open. */
#pragma once

struct pane;

void urls_show(struct pane *pane);
