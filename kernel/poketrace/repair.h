/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_REPAIR_H
#define _POKETRACE_REPAIR_H

/* All under ftrace_lock. */
void poketrace_repair(void);
void poketrace_repair_later(void);
void poketrace_repair_when_room(void);
void poketrace_room_appeared(void);
void poketrace_revive_sites(void);

#endif /* _POKETRACE_REPAIR_H */
