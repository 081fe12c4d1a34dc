/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols of a stock build that no header of Linux's declares. The build makes them global. */
#ifndef _STOCK_H
#define _STOCK_H

void function_trace_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs);
extern struct fgraph_ops *fgraph_direct_gops;
extern char __SCT__fgraph_func[], __SCT__fgraph_retfunc[];

#endif /* _STOCK_H */
