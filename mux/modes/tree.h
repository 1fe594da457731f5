/* The menu of all sessions and their windows. */
#pragma once

struct ui;

void tree_show(struct ui *ui);
