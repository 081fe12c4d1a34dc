// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a trampoline whose only client is a flight recorder. It stores the flight record
 * itself and builds no stack frame, so it saves the registers that it borrows below the stack
 * pointer. The parts in brackets are for function_graph_flight.
 *
 *	<save the parent in the caller's frame>
 *	<clear MSR[EE]>
 *	<r10 = this CPU's ring>
 *	<r9 = generated_mask>;  beq 1f
 *	[branch to 1f unless the task's ret_stack can take a frame]
 *	[push a struct poketrace_frame; r0 = return_to_handler]
 *	<advance the head>
 *	<store parent, cycles, resume, task, serial>
 *	<restore MSR[EE]>
 *	<return to the stub; or LR = r0, and resume>
 * 1:	<restore MSR[EE]>
 *	<an ordinary body, which calls the recorder's callback>
 *
 * The head needs no atomic operation. MSR[EE] holds off the soft NMIs too, and the real ones
 * clear paca->ftrace_enabled.
 */
#include <linux/poketrace_recorder.h>
#include <linux/sched.h>
#include <asm/text-patching.h>

#include "entry.h"
#include "frame.h"
#include "recorder.h"

#define LITERAL(field)	(literals + offsetof(struct recorder_literals, field))
#define PACA(field)	offsetof(struct paca_struct, field)
#define RING(field)	offsetof(struct poketrace_ring, field)
#define TASK(field)	offsetof(struct task_struct, field)
#define FRAME(field)	offsetof(struct poketrace_frame, field)
#define RECORD(field)	offsetof(struct poketrace_flight_record, field)

static_assert(sizeof(struct poketrace_flight_record) == POKETRACE_RECORD_STEP);
/* These fields are accessed by ldux or stdux, which have no displacement, so each must be first. */
static_assert(RING(generated_mask) == 0 && RECORD(parent) == 0 && FRAME(common.ret) == 0);
static_assert(sizeof(struct task_struct) <= S16_MAX);
static_assert(PACA_IRQ_HARD_DIS == 1);

struct detours {
	unsigned int branches[4];
	unsigned int nr;
};

static void detour_if(struct emitter *e, struct detours *detours, u32 branch)
{
	detours->branches[detours->nr++] = e->len;
	emit(e, branch);
}

static void land(struct emitter *e, struct detours *detours)
{
	while (detours->nr) {
		unsigned int branch = detours->branches[--detours->nr];

		e->code[branch] |= (e->len - branch) * sizeof(u32);
	}
}

static int first_borrowed(const struct poketrace_recorder *recorder)
{
	return recorder->mark ? _R6 : _R9;
}

static int parked_at(int reg)
{
	return (reg - _R11) * (int)sizeof(long);
}

/*
 * Saves the borrowed registers and turns interrupts off. The old MSR is left in r11. Without stubs,
 * the trampoline's veneer has already put it there.
 */
static void begin(struct emitter *e, const struct poketrace_recorder *recorder)
{
	/*
	 * Save the parent where an unwinder looks for it. An interrupt that is held off until the
	 * flight record is written arrives in this code, and may take a stack trace.
	 */
	store(e, _R0, LR_SLOT);
	for (int reg = first_borrowed(recorder); reg <= _R10; reg++)
		store(e, reg, parked_at(reg));
	if (FROM_STUB)
		emit(e, RAW_MFMSR(_R11));
	emit(e, PPC_RAW_ANDI(_R9, _R11, MSR_RI));
	emit(e, RAW_MTMSRD_EE_RI(_R9));
}

/*
 * Undoes begin(). Just after the mfmsr, an interrupt that found the CPU soft-masked may have
 * cleared MSR[EE], and set PACA_IRQ_HARD_DIS. In that case MSR[EE] must stay clear, although the
 * saved MSR has it set.
 */
static void end(struct emitter *e, const struct poketrace_recorder *recorder)
{
	emit(e, PPC_RAW_LBZ(_R9, _R13, PACA(irq_happened)));
	emit(e, PPC_RAW_SLWI(_R9, _R9, MSR_EE_LG));
	emit(e, RAW_ANDC(_R11, _R11, _R9));
	emit(e, RAW_MTMSRD_EE_RI(_R11));
	for (int reg = first_borrowed(recorder); reg <= _R10; reg++)
		load(e, reg, parked_at(reg));
}

/* Leaves the ring in r10, and its mask in r9. */
static void find_ring(struct emitter *e, unsigned int literals)
{
	emit(e, PPC_RAW_LD(_R10, _R12, LITERAL(rings)));
	emit(e, IS_ENABLED(CONFIG_SMP) ? PPC_RAW_LD(_R9, _R13, PACA(data_offset)) :
					 PPC_RAW_LI(_R9, 0));
	emit(e, RAW_LDUX(_R9, _R10, _R9));
}

/* Leaves the task in r8, its ret_stack in r7, and the top of that in r6. */
static void check_ret_stack(struct emitter *e, const struct poketrace_recorder *recorder,
			    struct detours *detours)
{
	emit(e, PPC_RAW_LD(_R8, _R13, PACA(__current)));
	emit(e, PPC_RAW_LWZ(_R7, _R8, TASK(tracing_graph_pause)));
	emit(e, PPC_RAW_CMPWI(_R7, 0));
	detour_if(e, detours, RAW_BNE(0));
	emit(e, PPC_RAW_LD(_R7, _R8, TASK(ret_stack)));
	emit(e, PPC_RAW_CMPDI(_R7, 0));
	detour_if(e, detours, RAW_BEQ(0));
	emit(e, PPC_RAW_LWZ(_R6, _R8, TASK(curr_ret_stack)));
	emit(e, PPC_RAW_CMPLWI(_R6, recorder->last_frame_at));
	detour_if(e, detours, RAW_BGT(0));
}

/* Pushes a struct poketrace_frame. Leaves it in r6, and the flight record's task field in r7. */
static void push_frame(struct emitter *e, const struct poketrace_recorder *recorder,
		       unsigned int literals)
{
	const unsigned int level_at = recorder->level_at * sizeof(long);

	emit(e, PPC_RAW_SLDI(_R6, _R6, 3));
	emit(e, RAW_STDUX(_R0, _R6, _R7));
	emit(e, PPC_RAW_STD(_R1, _R6, FRAME(common.retp)));
	emit(e, PPC_RAW_LD(_R0, _R12, LITERAL(mark)));
	emit(e, PPC_RAW_STD(_R0, _R6, FRAME(mark)));
	emit(e, PPC_RAW_LD(_R0, _R12, LITERAL(return_handler)));

	emit(e, PPC_RAW_LWZ(_R12, _R8, TASK(curr_ret_stack)));
	emit(e, PPC_RAW_ADDI(_R12, _R12, POKETRACE_FRAME_WORDS));
	emit(e, PPC_RAW_STW(_R12, _R8, TASK(curr_ret_stack)));

	/* With 64 KB pages, the offset of the level is too large for a 16-bit displacement. */
	emit(e, PPC_RAW_ADDIS(_R7, _R7, PPC_HA(level_at)));
	emit(e, PPC_RAW_LD(_R12, _R7, PPC_LO(level_at)));
	emit(e, PPC_RAW_ADDIS(_R12, _R12, PPC_HI(POKETRACE_ONE_LEVEL)));
	emit(e, PPC_RAW_STD(_R12, _R7, PPC_LO(level_at)));
	emit(e, PPC_RAW_LWZ(_R7, _R8, TASK(pid)));
	emit(e, PPC_RAW_OR(_R7, _R7, _R12));
}

/* Claims a slot, and stores r0 as its parent. Leaves the slot in r9, and the serial in r12. */
static void claim_slot(struct emitter *e, const struct poketrace_recorder *recorder,
		       struct detours *detours)
{
	emit(e, PPC_RAW_LD(_R12, _R10, RING(head)));
	emit(e, RAW_AND_DOT(_R9, _R9, _R12));
	/*
	 * One test serves for a mask of zero, which sends the call to the callback. The first slot
	 * of each lap also gives zero, which does no harm, since the callback then records it.
	 */
	if (!recorder->mark)
		detour_if(e, detours, RAW_BEQ(0));
	emit(e, PPC_RAW_ADDI(_R12, _R12, POKETRACE_RECORD_STEP));
	emit(e, PPC_RAW_STD(_R12, _R10, RING(head)));
	emit(e, PPC_RAW_LD(_R10, _R10, RING(records)));
	emit(e, RAW_STDUX(_R0, _R9, _R10));
}

/* Stores the rest of the flight record. Without stubs, it leaves the resume address in CTR. */
static void fill_slot(struct emitter *e, const struct poketrace_recorder *recorder)
{
	emit(e, PPC_RAW_MFSPR(_R10, SPRN_TBRL));
	emit(e, PPC_RAW_STD(_R10, _R9, RECORD(cycles)));
	if (recorder->mark)
		emit(e, PPC_RAW_STD(_R10, _R6, FRAME(entered)));
	emit(e, PPC_RAW_MFLR(_R10));
	emit(e, FROM_STUB ? PPC_RAW_LD(_R10, _R10, STUB_RESUME) : PPC_RAW_MTCTR(_R10));
	emit(e, PPC_RAW_STD(_R10, _R9, RECORD(resume)));
	if (recorder->mark) {
		emit(e, PPC_RAW_STD(_R10, _R6, FRAME(common.func)));
		emit(e, PPC_RAW_STW(_R7, _R9, RECORD(task)));
	} else {
		emit(e, PPC_RAW_LD(_R10, _R13, PACA(__current)));
		emit(e, PPC_RAW_LWZ(_R10, _R10, TASK(pid)));
		emit(e, PPC_RAW_STW(_R10, _R9, RECORD(task)));
	}
	emit(e, PPC_RAW_STW(_R12, _R9, RECORD(serial)));
}

void poketrace_emit_recorder(struct emitter *e, const struct poketrace_recorder *recorder,
			     unsigned int literals)
{
	struct detours detours = {};

	/*
	 * With the hash MMU, use the callback. An access to the ring, in vmalloc space, can fault
	 * there. The handler would find interrupts soft-enabled, and might replay them or preempt
	 * the task in the middle of a flight record.
	 */
	if (!radix_enabled())
		return;

	begin(e, recorder);
	find_ring(e, literals);
	if (recorder->mark) {
		emit(e, PPC_RAW_CMPDI(_R9, 0));
		detour_if(e, &detours, RAW_BEQ(0));
		check_ret_stack(e, recorder, &detours);
		push_frame(e, recorder, literals);
	}
	claim_slot(e, recorder, &detours);
	fill_slot(e, recorder);
	end(e, recorder);
	if (!FROM_STUB)
		emit(e, PPC_RAW_MTLR(_R0));
	emit(e, FROM_STUB ? PPC_RAW_BLR() : PPC_RAW_BCTR());

	land(e, &detours);
	end(e, recorder);
	/* The ordinary trampoline follows, and needs r12 and r11 as the veneer left them. */
	emit(e, PPC_RAW_MFSPR(_R12, SPRN_CTR));
	if (FROM_STUB)
		emit(e, PPC_RAW_MFLR(_R11));
}

struct recorder_literals poketrace_recorder_literals(const struct poketrace_recorder *recorder)
{
	return (struct recorder_literals) {
		recorder->rings, recorder->mark, ppc_function_entry(return_to_handler)
	};
}
