/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hooks that shut the gates of flight recorders; see <linux/poketrace_recorder.h>. They lie in
 * the hottest paths of the kernel, and are NOPs while no recorder runs.
 */
#ifndef _LINUX_POKETRACE_GATES_H
#define _LINUX_POKETRACE_GATES_H

#include <linux/jump_label.h>

struct pt_regs;

#ifdef CONFIG_POKETRACE_FLIGHT
DECLARE_STATIC_KEY_FALSE(poketrace_flight_runs);
DECLARE_STATIC_KEY_FALSE(poketrace_flight_ran);
#define poketrace_flight_is_running()	static_branch_unlikely(&poketrace_flight_runs)
#define poketrace_flight_has_run()	static_branch_unlikely(&poketrace_flight_ran)
#else
#define poketrace_flight_is_running()	false
#define poketrace_flight_has_run()	false
#endif

/* Bit masks of the slots that are in use, and of those with noflight-clock. */
extern unsigned long poketrace_used_slots, poketrace_untimed_slots;

void poketrace_pause_gates(unsigned long slots);
void poketrace_shut_own_gates(void);
void poketrace_leave_section(struct pt_regs *regs);

/* Call this with interrupts off, just after the CPU has entered or left any kind of interrupt. */
static __always_inline void poketrace_level_changed(void)
{
	if (poketrace_flight_is_running())
		poketrace_pause_gates(poketrace_used_slots);
}

/* Call this just after current has changed, or has paused its graph tracing. */
static __always_inline void poketrace_task_changed(void)
{
	if (poketrace_flight_is_running())
		poketrace_shut_own_gates();
}

/*
 * A trace event has been written. A recorder that has no stamps reads the clock for its next call,
 * which would otherwise seem to come before the event.
 */
static __always_inline void poketrace_event_written(void)
{
	if (poketrace_flight_is_running() && poketrace_untimed_slots)
		poketrace_pause_gates(poketrace_untimed_slots);
}

/*
 * Each interrupt that can run traced code must call this before it returns to @regs.
 *
 * This hook alone stays on when the last recorder stops. A task can return through a recorder's
 * frame at any later time, and if it were preempted there unseen, it could go on once the next
 * recorder has started.
 */
static __always_inline void poketrace_interrupted(struct pt_regs *regs)
{
	if (poketrace_flight_has_run())
		poketrace_leave_section(regs);
}

#endif /* _LINUX_POKETRACE_GATES_H */
