# SPDX-License-Identifier: GPL-2.0
# Callbacks see and change arguments and the resume address, newest first.
# full: plain othergcc
load pt_target
load pt_regs
