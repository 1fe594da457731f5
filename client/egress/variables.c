#include "client/egress/egress.h"

#include <string.h>

static void set_variable(cJSON *variables, const char *name, const char *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(variables, name);
    cJSON_AddStringToObject(variables, name, value);
}

void egress_add_variables(const struct egress *egress, const struct strings *assignments,
                          cJSON *variables)
{
    for (size_t i = 0; i < assignments->count; i++) {
        const char *assignment = assignments->items[i];
        char *name = mem_copy(assignment, strcspn(assignment, "="));
        set_variable(variables, name, assignment + strlen(name) + 1);
        free(name);
    }
    for (size_t i = 0; i < egress->injection_count; i++)
        if (egress->injections[i].variable)
            set_variable(variables, egress->injections[i].variable,
                         egress->injections[i].placeholder);
}
