#include "config/dscp.h"

/* From IANA's registry. Routers call cs0 "be", for best effort. */
/* clang-format off */
const struct tp_choice tp_dscp_names[] = {
	{"be", 0}, {"le", 1}, {"ef", 46}, {"voice-admit", 44},
	{"cs0", 0}, {"cs1", 8}, {"cs2", 16}, {"cs3", 24},
	{"cs4", 32}, {"cs5", 40}, {"cs6", 48}, {"cs7", 56},
	{"af11", 10}, {"af12", 12}, {"af13", 14}, {"af21", 18}, {"af22", 20}, {"af23", 22},
	{"af31", 26}, {"af32", 28}, {"af33", 30}, {"af41", 34}, {"af42", 36}, {"af43", 38},
	{0},
};
