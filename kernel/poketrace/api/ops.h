/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_OPS_H
#define _POKETRACE_OPS_H

#include "../plan/client.h"

/* For poketrace_attach(): see the fields of struct poketrace_client. */
#define POKETRACE_ATTACH_GATED	BIT(0)
#define POKETRACE_ATTACH_PARKED	BIT(1)
/* The ops is in a struct poketrace_recorder. */
#define POKETRACE_ATTACH_RECORDER	BIT(2)

/* All under ftrace_lock. */
int poketrace_attach(struct ftrace_ops *ops, unsigned int how);
struct poketrace_client *poketrace_detach(struct ftrace_ops *ops);
int poketrace_set_parked(struct ftrace_ops *ops, bool parked);

/* Takes what poketrace_detach() returned, once ftrace_lock is dropped. */
void poketrace_finish_detach(struct poketrace_client *client);

#endif /* _POKETRACE_OPS_H */
