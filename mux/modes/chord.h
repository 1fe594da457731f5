/* A key with its modifiers as one number, for tables and switches. A plain key is its code. */
#pragma once

#include "core/vt/input.h"

#define CHORD(code, modifiers) ((uint32_t)(code) | (uint32_t)(modifiers) << 24)
#define CHORD_CTRL(code) CHORD(code, VT_CTRL)
#define CHORD_ALT(code) CHORD(code, VT_ALT)

/* 0 unless the input is a key. */
static inline uint32_t chord_of(const struct vt_input *input)
{
    return input->kind == VT_INPUT_KEY ? CHORD(input->key.code, input->key.modifiers) : 0;
}

static inline bool chord_accepts(uint32_t chord)
{
    return chord == VT_KEY_ENTER || chord == CHORD_CTRL('j');
}

static inline bool chord_cancels(uint32_t chord)
{
    return chord == VT_KEY_ESCAPE || chord == CHORD_CTRL('c') || chord == CHORD_CTRL('g');
}
