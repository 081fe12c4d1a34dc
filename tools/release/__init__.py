# SPDX-License-Identifier: GPL-2.0
"""Gets poketrace to its users: as a graft, a patch series, a tarball or an installation."""
