# SPDX-License-Identifier: GPL-2.0
# While record waits, a terminal shows how much history it holds, and a file gets none of that.
# needs: POKETRACE_FLIGHT LEGACY_PTYS

# The other side of a terminal opens only while this one is open.
exec 7<>/dev/ptyp0 8>/dev/ttyp0
cat <&7 >shown &
exits 1 sh -c 'poketrace record --on-warn --filter vfs_read -- sleep 2 2>&8'
await grep -q 'triggers fired' shown
kill $!
has shown '0 of 1 saved; holding the last [0-9.]+ m?s'

exits 1 poketrace record --on-warn --filter vfs_read -- sleep 2
lacks said holding
