/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_WRITE_H
#define _POKETRACE_WRITE_H

#include "flight.h"

void poketrace_flight_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs);
void poketrace_flight_graph_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				 struct ftrace_regs *fregs);

#endif /* _POKETRACE_WRITE_H */
