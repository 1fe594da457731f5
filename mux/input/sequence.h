/* The meaning of whole sequences from the user's terminal. Each gets what follows its introducer.
 */
#pragma once

#include "mux/input/decoder.h"

void sequence_read_csi(const char *body, struct decoded *decoded);
void sequence_read_ss3(const char *body, struct decoded *decoded);
void sequence_read_osc(const char *body, struct decoded *decoded);
/* The mouse report of terminals without SGR's: three bytes after CSI M. */
void sequence_read_old_mouse(const uint8_t *bytes, struct decoded *decoded);
void sequence_set_key(struct decoded *decoded, uint32_t code, uint8_t modifiers);
