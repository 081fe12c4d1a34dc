/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of kernel/poketrace/code/drain.c, for spin. Two CPUs call a traced function
 * while a third detaches its ops and frees it. No callback may run, and none of its
 * stores may land, after that.
 *
 * A CPU's stores wait in a buffer and leave it in any order, as on powerpc. It may
 * fetch an instruction long before it runs it. Loads are not reordered.
 *
 * DISPATCHER models that route in place of a trampoline. Each NO_* removes a mechanism.
 */
#define CPUS	2
#define CALLS	2

#define UNFETCHED	0
#define OPEN		1
#define CLOSED		2

/* Memory. The call is an instruction of the trampoline, or the state of the client. */
byte call = OPEN;
byte entries[CPUS], exits[CPUS];
bool peeking[CPUS];
bool freed;

/* Each CPU's own. */
byte buffered_entries[CPUS], buffered_exits[CPUS];
bool buffered_write[CPUS], buffered_peek[CPUS];
byte fetched[CPUS];

inline land_entries(cpu) {
	entries[cpu] = entries[cpu] + buffered_entries[cpu];
	buffered_entries[cpu] = 0
}

inline land_exits(cpu) {
	exits[cpu] = exits[cpu] + buffered_exits[cpu];
	buffered_exits[cpu] = 0
}

/* The callback's store to its ops. */
inline land_write(cpu) {
	assert(!(buffered_write[cpu] && freed));
	buffered_write[cpu] = false
}

inline land_peek(cpu) {
	peeking[cpu] = peeking[cpu] || buffered_peek[cpu];
	buffered_peek[cpu] = false
}

inline barrier(cpu) {
	d_step { land_entries(cpu); land_exits(cpu); land_write(cpu); land_peek(cpu) }
}

proctype hardware(byte cpu) {
end:	do
	:: d_step { buffered_entries[cpu] -> land_entries(cpu) }
	:: d_step { buffered_exits[cpu] -> land_exits(cpu) }
	:: d_step { buffered_write[cpu] -> land_write(cpu) }
	:: d_step { buffered_peek[cpu] -> land_peek(cpu) }
	:: d_step { fetched[cpu] == UNFETCHED -> fetched[cpu] = call }
	od
}

inline callback(cpu) {
	d_step { assert(!freed); buffered_write[cpu] = true }
}

#ifdef DISPATCHER
inline traced_call(cpu) {
	buffered_peek[cpu] = true;
#ifndef NO_PEEK_BARRIER
	barrier(cpu);
#endif
	seen = call;
	if
	:: seen == OPEN -> buffered_entries[cpu]++
	:: else
	fi;
	/* A release. */
	barrier(cpu);
	peeking[cpu] = false;
	if
	:: seen == OPEN -> callback(cpu); buffered_exits[cpu]++
	:: else
	fi
}
#else
inline traced_call(cpu) {
	buffered_entries[cpu]++;
	d_step { fetched[cpu] != UNFETCHED -> seen = fetched[cpu]; fetched[cpu] = UNFETCHED };
	if
	:: seen == OPEN -> callback(cpu)
	:: else
	fi;
	buffered_exits[cpu]++
}
#endif

proctype caller(byte cpu) {
	byte seen, nr;

	for (nr : 1 .. CALLS) {
		traced_call(cpu)
	}
}

/* One CPU after the other, with time passing in between. */
#define add_up(counts, sum)	sum = counts[0]; sum = sum + counts[1]

init {
	byte i, left, entered;

	atomic {
		for (i : 0 .. CPUS - 1) {
			run hardware(i);
			run caller(i)
		}
	}

	call = CLOSED;
	for (i : 0 .. CPUS - 1) {
#if defined(DISPATCHER) && !defined(NO_PEEK_WAIT)
		!peeking[i];
#elif !defined(DISPATCHER) && !defined(NO_PATCH_IPI)
		/* It synchronises the CPU's context, and is not taken for a barrier. */
		fetched[i] = UNFETCHED;
#endif
		skip
	}

	do
	::	add_up(exits, left);
#ifndef NO_DRAIN_IPI
		for (i : 0 .. CPUS - 1) {
			barrier(i)
		}
#endif
		add_up(entries, entered);
		if
		:: left == entered -> break
		:: else
		fi
	od;
	freed = true
}
