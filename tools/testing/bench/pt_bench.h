/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_PT_BENCH_H
#define _POKETRACE_TEST_PT_BENCH_H

#define LIST(items...)	items

#define TEN(each, n)								\
	LIST(each(n##0) each(n##1) each(n##2) each(n##3) each(n##4)		\
	     each(n##5) each(n##6) each(n##7) each(n##8) each(n##9))

/* Applies @each to the numbers from @n * 100 to @n * 100 + 99. */
#define HUNDRED(each, n)							\
	LIST(TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3)	\
	     TEN(each, n##4) TEN(each, n##5) TEN(each, n##6) TEN(each, n##7)	\
	     TEN(each, n##8) TEN(each, n##9))

#endif /* _POKETRACE_TEST_PT_BENCH_H */
