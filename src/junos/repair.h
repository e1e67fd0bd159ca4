/* An SRX allows some things that Turnpike does not, and only Turnpike's own check knows them all.
 */
#pragma once

#include "junos/system.h"

/* Checks the document, and takes out and reports what is not valid. If that would open more, or
 * does not help, the problem becomes an error at its line. */
void tp_srx_repair(struct tp_srx_import *import);
