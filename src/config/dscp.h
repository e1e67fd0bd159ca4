/* The names of Differentiated Services code points. */
#pragma once

#include "config/choice.h"

extern const struct tp_choice tp_dscp_names[];
