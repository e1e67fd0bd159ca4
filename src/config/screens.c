/* A zone's `screens`. */
#include "config/loader.h"

#define USUAL(constant, name, reason, text, least, greatest, usual) \
	[TP_SCREEN_##constant] = (usual),
#define NONE(...)

static const uint32_t usual_thresholds[TP_SCREENS] = {TP_SCREEN_LIST(USUAL, NONE)};

void tp_load_screens(const struct tp_node *zone, struct tp_screens_config *screens)
{
	struct tp_node all = tp_node_get(zone, "screens");

	for (enum tp_screen screen = 0; screen < TP_SCREENS; screen++) {
		struct tp_node node = tp_node_get(&all, tp_screen_name(screen));

		if (!node.fits)
			continue;

		bool is_in_full = node.shape->kind == TP_SHAPE_RECORD;

		screens->enabled |= 1U << screen;
		if (is_in_full ? tp_node_setting(&node, "action") : tp_node_number(&node))
			screens->dropping |= 1U << screen;
		screens->thresholds[screen] =
			is_in_full ? tp_node_setting(&node, "threshold") : usual_thresholds[screen];
	}
}
