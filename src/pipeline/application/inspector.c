#include "pipeline/inspection/inspector.h"

static bool is_used(const struct tp_config *config)
{
	(void)config;
	return false;
}

const struct tp_inspector tp_application_inspector = {.name = "application", .is_used = is_used};
