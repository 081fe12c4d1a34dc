// SPDX-License-Identifier: GPL-2.0
/* Calls from NMIs, which strike the CPU that patches. x86 only. */
#include <linux/delay.h>
#include <linux/nmi.h>
#include <asm/apic.h>

#include "race.h"
#include "timer.h"

static atomic_long_t calls;
static struct hrtimer timer;

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	pt_target_a(0);
	atomic_long_inc(&calls);
	return NMI_HANDLED;
}

/* On the other CPU, so that the NMI also lands where interrupts are off. */
static enum hrtimer_restart send_nmi(struct hrtimer *timer)
{
	__apic_send_IPI_mask(cpumask_of(0), NMI_VECTOR);
	hrtimer_forward_now(timer, 37 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void start_timer(void *unused)
{
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
}

static int start_nmis(void)
{
	pt_timer_setup(&timer, send_nmi);
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, "pt_race") ?:
	       smp_call_function_single(1, start_timer, NULL, true);
}

static void stop_nmis(void)
{
	hrtimer_cancel(&timer);
	/* The last one may be on its way. */
	msleep(20);
	unregister_nmi_handler(NMI_LOCAL, "pt_race");
}

/* On CPU 0. One ops counts exactly, while others come and go until @nr NMIs have called. */
int race_nmis(int nr)
{
	struct tracer *steady = race_attach(pt_target_a, 0, NULL);
	int err;

	atomic_long_set(&calls, 0);
	err = pt_expect(steady) ?: start_nmis();
	if (err)
		return err;
	while (!err && atomic_long_read(&calls) < nr)
		err = race_detach(race_attach(pt_target_a, 0, NULL));
	stop_nmis();
	return err ?: pt_expect(atomic_long_read(&steady->hits) == atomic_long_read(&calls));
}
