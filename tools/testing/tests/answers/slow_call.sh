# SPDX-License-Identifier: GPL-2.0
# One record and one reading command find a delay of 5 ms that comes once in 10,000 calls.
# Emulated CPUs take turns of 4 ms, which makes any call slow. So there is only one.
# needs: POKETRACE_FLIGHT
# boot: maxcpus=1
# full: lockdep debug
SERVE=/sys/module/pt_rare/parameters/serve

load pt_rare
exits 0 poketrace record --slower-than pt_request=4ms -- sh -c "echo 10000 >$SERVE"
has said '^poketrace: pt_request \[pt_rare\] took [0-9.]+ ms, in task [0-9]+ on CPU [01]; saved the '
poketrace calls --function pt_request --slower-than 4ms >slow
is "the chain" "$(grep -o 'pt_[a-z_]* \[pt_rare\]()' slow | xargs)" \
	"pt_request [pt_rare]() pt_take_token [pt_rare]() pt_refill [pt_rare]()"
# Half of a batch is there at first, and the history ends with the return of the slow call.
is "requests up to the trigger" "$(reported poketrace.data pt_request)" 5001
poketrace calls --task sh --last 1 | tail -n 2 >end
has end ' ms +\} pt_request \[pt_rare\] = 0'
has end '^# trigger at '

exits 0 poketrace record --filter 'pt_*' --slower-than pt_request=4ms --count 3 -o three -- \
	sh -c "for i in 1 2 3; do echo 10000 >$SERVE; sleep 2; done"
is "slow calls of three snapshots" "$(reported three pt_refill)" 3
# Recording went on, so the second one has all that came after the first.
poketrace report three --snapshot 2 --function pt_request >second
has second '^ +10000 .* pt_request \[pt_rare\]$'

# A call that sleeps for longer than the rings hold is still known by its return.
taskset 1 sh -c 'exec reads 1000000000' &
load=$!
exits 0 poketrace record --memory 256K --slower-than do_nanosleep=900ms -o asleep -- sleep 1
kill $load
has said 'the rings held less than 1.80 s'
poketrace calls asleep --task sleep --slower-than 900ms >long
# Without BTF the type of a value is not known, and a question mark says so.
doubt='\?'
! configured DEBUG_INFO_BTF || doubt=
has long " 1\.0[0-9] s +\} do_nanosleep = 0$doubt\$"
