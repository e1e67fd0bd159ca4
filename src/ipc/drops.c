#include "turnpike/drops.h"

static const struct {
	const char *name, *text;
} reasons[TP_DROPS] = {[TP_PASS] = {"pass", "The packet is not dropped."},
#define REASON(constant, name, text) [TP_DROP_##constant] = {name, text},
		       TP_DROP_REASONS(REASON)
#undef REASON
};

const char *tp_drop_name(enum tp_drop reason)
{
	return reasons[reason].name;
}

const char *tp_drop_text(enum tp_drop reason)
{
	return reasons[reason].text;
}
