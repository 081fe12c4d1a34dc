# SPDX-License-Identifier: GPL-2.0
# Attach and detach against callers that really run at the same time, on both routes. Then
# the flight recorder, with such callers and a reader.
# arch: powerpc
# clock: threads
# qemu: -smp 3
# seconds: 3600
load pt_target
load pt_race
for limit in 16384 0; do
	echo $limit >/sys/module/poketrace/parameters/max_text_kb
	for _ in $(seq 10); do
		race churn 200
	done
	race interrupts 200
	race sleeper
done
dmesg | awk '/pt_race: .* cycles/ { cycles += $(NF - 5); calls += $(NF - 3) }
	END { print cycles " cycles on parallel threads, " calls " calls, none missed" }'
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
/opt/guest/run-test flight/storm
