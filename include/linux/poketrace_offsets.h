/* SPDX-License-Identifier: GPL-2.0 */
/* The offsets that each back end's recorder.S needs. Only its offsets.c includes this. */
#ifndef _LINUX_POKETRACE_OFFSETS_H
#define _LINUX_POKETRACE_OFFSETS_H

#include <linux/kbuild.h>
#include <linux/poketrace_recorder.h>
#include <linux/sched.h>

static __always_inline void poketrace_common_offsets(void)
{
	OFFSET(WRITER_GATE, poketrace_writer, gate);
	OFFSET(WRITER_BLOCK, poketrace_writer, block);
	OFFSET(WRITER_WINDOW, poketrace_writer, window);
	OFFSET(WRITER_ORIGIN, poketrace_writer, origin);
	OFFSET(WRITER_MARK, poketrace_writer, mark);
	OFFSET(WRITER_FAR, poketrace_writer, far);
	OFFSET(WRITER_HOOK, poketrace_writer, hook);
	OFFSET(WRITER_FLOOR, poketrace_writer, floor);
	OFFSET(OPS_WRITER_AT, poketrace_recorder, writer_at);
	OFFSET(TASK_RET_STACK, task_struct, ret_stack);
	OFFSET(TASK_TOP, task_struct, curr_ret_stack);
	OFFSET(CALL_RET, poketrace_frame, common.ret);
	OFFSET(CALL_FUNC, poketrace_frame, common.func);
	OFFSET(CALL_RETP, poketrace_frame, common.retp);
	OFFSET(CALL_ENTERED, poketrace_frame, poketrace_entered);
	OFFSET(CALL_MARK, poketrace_frame, mark);
	DEFINE(CALL_BYTES, sizeof(struct poketrace_frame));
	DEFINE(CALL_WORDS, POKETRACE_FRAME_WORDS);
	DEFINE(LAST_CALL, POKETRACE_LAST_FRAME);
	DEFINE(STAMP_BITS, POKETRACE_STAMP_BITS);
}

#endif /* _LINUX_POKETRACE_OFFSETS_H */
