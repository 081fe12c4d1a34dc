# SPDX-License-Identifier: GPL-2.0
# With more chains than there is room for, the engine comes to rest, and uses room that appears.
# qemu: -smp 1
load_race_with_sites
await state_is pending_frees 0
# Room for 4,096, which is also the number of veneers.
has_veneers || echo 1024 >/sys/module/poketrace/parameters/max_text_kb
race_in_background each 5000
is "sites" "$(state sites_on_trampolines) $(state sites_on_dispatcher)" "4096 904"
sleep 1
at_rest
is "pending frees" "$(state pending_frees)" 0
if ! has_veneers; then
	echo 16384 >/sys/module/poketrace/parameters/max_text_kb
	await state_is sites_on_dispatcher 0
fi
wake_race
await state_is pending_frees 0
