/* Splits a program's output into text, controls and sequences, after the DEC state diagram. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/buf.h"
#include "core/vt/limits.h"

struct vt;

enum { VT_OMITTED = -1, VT_PARAMETER_VALUE_MAX = 65535 };

/* An escape sequence or a control sequence. */
struct vt_sequence {
    char prefix;       /* one of < = > ?, or 0 */
    char intermediate; /* or 0 */
    char final;
    bool malformed;
    int count;
    int32_t parameters[VT_PARAMETERS_MAX + 1]; /* the last takes those that are too many */
    uint64_t continuations;                    /* bit n: parameter n came after a colon */
};

enum vt_parser_state {
    VT_GROUND,
    VT_ESCAPE,
    VT_CSI,
    VT_OSC,
    VT_DCS,
    VT_IGNORED_STRING,
};

struct vt_parser {
    enum vt_parser_state state;
    struct vt_sequence sequence;
    struct buf string;
    bool string_too_long;
    uint32_t code; /* a character that is not yet whole */
    uint32_t code_minimum;
    int code_missing;
};

/* Returns the bytes taken: all, unless a frame ended. */
size_t vt_parser_feed(struct vt *vt, const uint8_t *data, size_t size);

/* The parameter, or `fallback` if it was omitted. */
static inline int vt_parameter(const struct vt_sequence *sequence, int index, int fallback)
{
    return index < sequence->count && sequence->parameters[index] != VT_OMITTED
               ? sequence->parameters[index]
               : fallback;
}

/* A count or a position, for which 0 means 1 as well. */
static inline int vt_count(const struct vt_sequence *sequence, int index)
{
    int value = vt_parameter(sequence, index, 1);
    return value > 0 ? value : 1;
}
