/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DRAIN_H
#define _POKETRACE_DRAIN_H

#include "client.h"

void poketrace_drain(struct poketrace_client *client);

#endif /* _POKETRACE_DRAIN_H */
