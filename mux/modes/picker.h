/* The menu of all providers' sandboxes and their terminals. It wakes nothing by itself. */
#pragma once

struct ui;

void picker_show(struct ui *ui);
