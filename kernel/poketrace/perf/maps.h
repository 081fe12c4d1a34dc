/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_MAPS_H
#define _POKETRACE_MAPS_H

struct poketrace_listener;

/* Call this under the journal's lock, before the recording gets any other record of code. */
void poketrace_separate_maps(struct poketrace_listener *listener);

#endif /* _POKETRACE_MAPS_H */
