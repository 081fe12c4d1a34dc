# SPDX-License-Identifier: GPL-2.0
# A callback that sleeps under the dispatcher holds up no other detach, even on its own site.
load_ops
load pt_race
echo 0 >/sys/module/poketrace/parameters/max_text_kb
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1" "filter 1 pt_target_a" "register 1" \
	"new 2" "filter 2 pt_target_b" "register 2"
race_in_background asleep
ops "unregister 2" "unregister 1" "new 3" "filter 3 pt_target_a" "register 3"
wake_race
is "the call goes on to the one that stayed" "$(hits 0) $(hits 1) $(hits 3)" "1 0 0"
