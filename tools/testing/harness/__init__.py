# SPDX-License-Identifier: GPL-2.0
"""What pytest needs to be taught for our tests: their names, their guests, and KTAP."""
