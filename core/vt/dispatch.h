/* What each kind of sequence means. */
#pragma once

#include "core/vt/vt_internal.h"

/* escape.c */
void vt_dispatch_control(struct vt *vt, uint8_t byte);
void vt_dispatch_escape(struct vt *vt, const struct vt_sequence *sequence);

/* csi.c */
void vt_dispatch_csi(struct vt *vt, const struct vt_sequence *sequence);

/* sgr.c */
void vt_dispatch_sgr(struct vt *vt, const struct vt_sequence *sequence);
void vt_describe_pen(const struct vt_style *pen, struct buf *parameters);

/* modes.c */
void vt_dispatch_modes(struct vt *vt, const struct vt_sequence *sequence);
void vt_dispatch_mode_query(struct vt *vt, const struct vt_sequence *sequence);
void vt_dispatch_kitty(struct vt *vt, const struct vt_sequence *sequence);
void vt_soft_reset(struct vt *vt);
void vt_full_reset(struct vt *vt);

/* osc.c; `ending` is how the program ended its string, and so how a reply ends */
void vt_dispatch_osc(struct vt *vt, const char *text, const char *ending);
void vt_push_title(struct vt *vt);
void vt_pop_title(struct vt *vt);

/* What follows the first semicolon; "" if there is none. */
const char *vt_next_field(const char *text);

/* palette.c */
/* False unless the command is about colours. */
bool vt_dispatch_colors(struct vt *vt, long number, const char *text, const char *ending);
/* 0xRRGGBB, as the program has set it or else as the user's terminal has it. */
uint32_t vt_color(const struct vt *vt, int index);
void vt_reset_colors(struct vt *vt, int start, int end);

/* query.c */
void vt_reply(struct vt *vt, const char *format, ...) PRINTF_LIKE(2, 3);
void vt_dispatch_attributes(struct vt *vt, const struct vt_sequence *sequence);
void vt_dispatch_status(struct vt *vt, const struct vt_sequence *sequence);
void vt_dispatch_window(struct vt *vt, const struct vt_sequence *sequence);
void vt_dispatch_dcs(struct vt *vt, const char *text);
