// SPDX-License-Identifier: GPL-2.0
#define NR_SITES 12000
#include "pt_sites.h"
