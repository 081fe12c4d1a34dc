# SPDX-License-Identifier: GPL-2.0
# A list of addresses is taken whole or not at all, whether it is short or long.
load_race_with_sites
race list 20
race list 600
