// SPDX-License-Identifier: GPL-2.0
/* The state that all layers share. */
#include "lock.h"

DEFINE_MUTEX(ftrace_lock);
bool poketrace_started __ro_after_init;
