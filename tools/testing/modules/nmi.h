/* SPDX-License-Identifier: GPL-2.0 */
/* NMIs on demand, where there are any. A module that includes this defines pt_on_nmi(). */
#ifndef _POKETRACE_TEST_NMI_H
#define _POKETRACE_TEST_NMI_H

#include <linux/nmi.h>

static void __maybe_unused pt_on_nmi(struct pt_regs *regs);

/* With this, <linux/nmi.h> declares the NMI handlers of x86. */
#ifdef CONFIG_HAVE_ACPI_APEI_NMI
#include <asm/apic.h>

static int pt_handle_nmi(unsigned int type, struct pt_regs *regs)
{
	pt_on_nmi(regs);
	return NMI_HANDLED;
}

#define pt_start_nmis()		register_nmi_handler(NMI_LOCAL, pt_handle_nmi, 0, KBUILD_MODNAME)
#define pt_send_nmi(cpu)	__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR)
#define pt_stop_nmis()		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME)
#else
static inline int pt_start_nmis(void) { return 0; }
static inline void pt_send_nmi(int cpu) { }
static inline void pt_stop_nmis(void) { }
#endif

#endif /* _POKETRACE_TEST_NMI_H */
