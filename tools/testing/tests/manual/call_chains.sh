# SPDX-License-Identifier: GPL-2.0
# The manual's example of call chains, as printed, names every frame.
sed -n '/^Record each call with/,/^[A-Z]/s/^  //p' /opt/manual/perf.rst >commands
sh -e commands >output
at_least "frames in vfs_read" "$(count output '^[[:space:]]+[0-9a-f]+ vfs_read\+')" 5
# Linux's powerpc code puts a zero in the place of a link register that it does not have.
[ "$ARCH" = x86_64 ] || sed -i '/^[[:space:]]*0 \[unknown\]/d' output
lacks output '\[unknown\]'
