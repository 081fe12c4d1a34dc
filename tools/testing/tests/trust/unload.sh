# SPDX-License-Identifier: GPL-2.0
# A callback's module unloads straight after unregistering, while CPUs come and go.
# full: lockdep debug
load pt_target
(while [ ! -e stop ]; do calls a 20; done) &
for online in 0 1 0 1; do
	load pt_leaver
	await grep -qvx 0 /sys/module/pt_leaver/parameters/hits
	echo $online >/sys/devices/system/cpu/cpu1/online
	rmmod pt_leaver
done
touch stop
wait $!
is "ops" "$(state ops)" 0
