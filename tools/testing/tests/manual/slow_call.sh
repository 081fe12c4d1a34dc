# SPDX-License-Identifier: GPL-2.0
# The manual's commands to catch a slow system call, as printed, lead to the pipe that it waits for.
# arch: x86
# needs: POKETRACE_FLIGHT
sed -n 's/^  guest# //p' /opt/manual/flight.rst >commands
bash commands >output 2>&1
for function in schedule '(anon_)?pipe_write' vfs_write; do
	has output "bash-[0-9]+ +\| [$] [0-9.]+ us +\| +\} /\* $function \*/"
done
