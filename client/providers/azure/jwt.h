/* Reading a token's claims, unverified: only to time its refresh and to explain a refusal. */
#pragma once

#include "client/base/json.h"

/* NULL where the token is no JWT. */
cJSON *jwt_claims(const char *token);
/* NULL where it names none. */
const char *jwt_audience(const cJSON *claims);
/* Fails with the likeliest cause of a 401 or 403, and its mend. */
int jwt_explain_refusal(const char *token, int status, const char *audience, const char *role,
                        struct error *error);
