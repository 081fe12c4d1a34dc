/* SPDX-License-Identifier: GPL-2.0 */
/* For powerpc. x86 finds its own header of this name first. */
#include <asm/code-patching.h>
