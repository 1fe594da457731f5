/* Everyone who needs the user, with the question and the end of the screen. It wakes nothing. */
#pragma once

struct ui;

void inbox_show(struct ui *ui);
