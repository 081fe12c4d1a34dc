# SPDX-License-Identifier: GPL-2.0
# perf probe places a return probe as an offset from _text, and it counts exactly.
has "$T/README" 'place \(kretprobe\):'
[ "$ARCH" != x86_64 ] || zcat /proc/config.gz | has - '^CONFIG_RANDOMIZE_BASE=y'

perf probe --quiet 'read_zero%return'
has "$T/kprobe_events" '^r[0-9]*:probe/read_zero__return _text\+[0-9]+$'
perf stat -x , -o counts -e probe:read_zero__return reads 17
has counts '^17,'

# Static functions that share a name each get a probe of their own.
name=$(grep -v '[. ]' "$T/available_filter_functions" | sort | uniq -d | grep -m 1 '_show$')
perf probe --quiet "$name%return"
is "probes on $name" "$(grep "${name}__return" "$T/kprobe_events" | sed 's/.* //' | sort -u |
	count - '^_text\+[0-9]+$')" "$(count /proc/kallsyms " [tT] $name\$")"
