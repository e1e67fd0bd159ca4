/* The methods that are answered at once, whatever the data plane and the workers are doing. */
#pragma once

#include "control/methods.h"

tp_handler tp_report_status, tp_report_drops, tp_report_cores, tp_report_methods;
tp_handler tp_report_events, tp_report_samples;
