# SPDX-License-Identifier: GPL-2.0
# needs: BPF_JIT
# full: debug
load_filter='bpf_images huge_filter; sleep 1'
recorded -e dummy -a sh -c "$load_filter"
poketrace check recording
has changes 'bpf_classic_filter +NULL -> [0-9]{5,} bytes'

# While perf stands still, filters far larger than its ring leave room for the other records.
recorded -m 128K -e dummy -a taskset 1 sh -c "kill -STOP \$PPID; $load_filter; $load_filter
	$load_filter; kill -CONT \$PPID"
! poketrace check recording >verdict || fail "code was left out, yet the check passes"
has verdict 'unknown-code +bpf_classic_filter.* larger rings'
lacks verdict ' lost '

# Without CAP_BPF, a recording has the filter's name and not its code.
rm -r recording
/usr/bin/setpriv --bounding-set -bpf,-sys_admin perf record --quiet --kcore --no-buildid --no-bpf-event \
	--synth=no -e dummy -a -o recording sh -c "$load_filter"
poketrace history recording >changes
has changes 'bpf_classic_filter +comes'
lacks changes 'bpf_classic_filter +NULL ->'
