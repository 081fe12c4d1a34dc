# SPDX-License-Identifier: GPL-2.0
# CPUs that really run at the same time come and go, while the worker frees trampolines.
# arch: powerpc
# clock: threads
# qemu: -smp 4
# seconds: 3600
hotplug() {
	rounds=0
	until [ -e stop ]; do
		for online in 0 1; do
			echo $online >/sys/devices/system/cpu/cpu2/online
			echo $online >/sys/devices/system/cpu/cpu3/online
		done
		rounds=$((rounds + 1))
	done
	echo $rounds >rounds
}

load pt_target
load pt_race
taskset -p 3 $$ >/dev/null
# The workers run where the CPUs come and go, whenever one of those is there.
echo c >/sys/devices/virtual/workqueue/cpumask
hotplug &
plugger=$!
until [ "$(cut -d. -f1 /proc/uptime)" -ge 120 ]; do
	race churn 20
done
touch stop
wait $plugger
at_least "rounds of hotplug" "$(cat rounds)" 10
echo "$(cat rounds) rounds of hotplug on parallel threads"
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
