/* The services that every configuration knows. */
#pragma once

#include <jansson.h>

/* A new object in the form of the `services` key. */
json_t *tp_predefined_services(void);
