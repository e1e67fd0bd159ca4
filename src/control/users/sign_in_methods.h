/* sign-ins.add, sign-ins.remove and sign-ins.list. */
#pragma once

#include "control/methods.h"

tp_handler tp_add_sign_ins, tp_remove_sign_ins, tp_list_sign_ins;
