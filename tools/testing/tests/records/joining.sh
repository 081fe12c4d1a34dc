# SPDX-License-Identifier: GPL-2.0
# Replay is exact for a recorder that joins while trampolines come and go.
load_ops
load pt_race
(while [ ! -e stop ]; do
	race churn 10
	usleep 20000
done) &
churn=$!
for _ in 1 2 3; do
	replay sh -c "usleep 200000; touch pause; until [ -e paused ]; do usleep 20000; done" >log &
	recorder=$!
	await test -e pause
	kill -STOP $churn
	await state_is ops 0
	touch paused
	wait $recorder || fail "$(cat log)"
	has log ' [1-9][0-9]* trampolines created'
	rm pause paused
	kill -CONT $churn
done
touch stop
wait $churn
