// SPDX-License-Identifier: GPL-2.0
/*
 * Makes QEMU's CPUs take fair turns beside one that has no tick.
 *
 * Under -icount, a CPU's turn lasts until any emulated timer is due, or until it sets one. So a
 * CPU that ticks hands over inside its timer interrupt. If the other is busy and tickless, that
 * one runs until the next tick is due, and the first never gets out of its interrupts.
 *
 * This starts the PIT with its interrupt masked, which ends a turn about every millisecond.
 * It goes on after the module is unloaded. Boot with hpet=disable, or the PIT is cut off.
 */
#include <linux/i8253.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/irq.h>
#include <linux/module.h>

#define PIT_IRQ		0
/* Channel 0, low byte and then high byte, periodic. */
#define PIT_PERIODIC	0x34
/* A prime, so that it does not keep step with the tick. */
#define PERIOD		1103

static int __init pt_metronome_init(void)
{
	irq_set_status_flags(PIT_IRQ, IRQ_DISABLE_UNLAZY);
	disable_irq(PIT_IRQ);
	outb(PIT_PERIODIC, PIT_MODE);
	outb(PERIOD & 0xff, PIT_CH0);
	outb(PERIOD >> 8, PIT_CH0);
	return 0;
}
module_init(pt_metronome_init);

static void __exit pt_metronome_exit(void)
{
}
module_exit(pt_metronome_exit);

MODULE_DESCRIPTION("poketrace test: fair turns beside a tickless CPU");
MODULE_LICENSE("GPL");
