# SPDX-License-Identifier: GPL-2.0
# flight_session refuses what makes no sense, and the settings that its recorder would not go by.
# needs: POKETRACE_FLIGHT

! cat "$T/flight_session" || fail "reading alone makes a session"
for command in 'call' 'call no_such' 'call !vfs_read' 'slow x vfs_read' 'failure bool 0 vfs_read' \
	'failure int 5000 vfs_read' 'warning now' 'size 0' 'again' 'stop' 'start now' 'nonsense'; do
	is "writing '$command'" "$(echo "$command" | put "$T/flight_session")" EINVAL
done

exec 7<>"$T/flight_session"
instance=$T/instances/$(sed -n 's/^instance: //p' <&7)
echo size 256 >&7
small=$(cat "$instance/buffer_size_kb")
at_least "KiB left below 256 by Linux's own buffer" $((256 - small)) 128
echo start >&7
refused EBUSY "$instance/current_tracer" nop
! echo 'call vfs_read' >&7 || fail "a trigger was taken after the start"

refused EBUSY "$instance/buffer_size_kb" 512
is "the size after a refusal" "$(cat "$instance/buffer_size_kb")" "$small"
refused EINVAL "$instance/options/funcgraph-irqs" 0
is "the option after a refusal" "$(cat "$instance/options/funcgraph-irqs")" 1
is "causes" "$(count "$instance/error_log" 'commands of its session')" 2
exec 7>&-
is "instances" "$(ls "$T/instances")" ""
