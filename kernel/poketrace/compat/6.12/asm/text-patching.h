/* SPDX-License-Identifier: GPL-2.0 */
/* On Linux 6.12, powerpc has this header under another name. x86 finds its own one first. */
#include <asm/code-patching.h>
