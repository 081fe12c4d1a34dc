# SPDX-License-Identifier: GPL-2.0
# arch: x86
# boot: mitigations=off
# variants:
# full: base
has /proc/cmdline mitigations=off
for test in engine/overlapping clients/graph clients/direct; do
	/opt/guest/run-test $test
done
