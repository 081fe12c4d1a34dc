/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DRAIN_H
#define _POKETRACE_DRAIN_H

#include "../plan/client.h"

void poketrace_drain(struct poketrace_client *client);

#endif /* _POKETRACE_DRAIN_H */
