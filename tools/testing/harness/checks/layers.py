# SPDX-License-Identifier: GPL-2.0
"""Checks that the engine's includes point only down its layers."""

import re
from graphlib import CycleError, TopologicalSorter
from os.path import normpath
from pathlib import PurePath

ENGINE = PurePath("kernel/poketrace")
# The lowest first. Those that share a level may not use each other.
LEVELS = {"compat": 1, "sync": 1, "sites": 2, "filter": 3, "plan": 4, "code": 5, "update": 6,
          "api": 7, "tracefs": 8, "perf": 8, "flight": 8}

Sources = dict[PurePath, str]


def layer_of(path: PurePath) -> str:
    """Empty for a file outside the engine, such as a back end's, which may use no layer."""
    return path.relative_to(ENGINE).parts[0] if path.is_relative_to(ENGINE) else ""


def included_by(path: PurePath, sources: Sources) -> list[PurePath]:
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', sources[path], re.M)
    # Where the engine's Makefile has the compiler look.
    folders = (path.parent, ENGINE.parent, ENGINE.parent / "trace")
    found = (PurePath(normpath(folder / name)) for name in names for folder in folders)
    return [header for header in found if header in sources and layer_of(header)]


def find_faults(sources: Sources) -> list[str]:
    faults = []
    uses: dict[str, set[str]] = {}
    for path in sources:
        layer = layer_of(path)
        if layer and layer not in LEVELS:
            faults.append(f"{path} is in no layer")
        for header in included_by(path, sources):
            other = layer_of(header)
            if other != layer and LEVELS.get(other, 0) >= LEVELS.get(layer, 0):
                faults.append(f"{path} includes {header}, which is not in a lower layer")
            # A C file and its header count as one.
            user, used = str(path.with_suffix("")), str(header.with_suffix(""))
            uses.setdefault(user, set()).update({used} - {user})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        faults.append(f"these use each other: {', '.join(error.args[1][1:])}")
    return faults


def faults_missed(sources: Sources) -> list[str]:
    """Plants one fault of each kind in the real sources, and lists those that go unnoticed."""
    planted = [
        (ENGINE / "plan/chain.c", '#include "../code/pool.h"', "not in a lower layer"),
        (ENGINE / "sync/lock.c", "#include <poketrace/filter/waiting.h>", "not in a lower layer"),
        (ENGINE / "perf/announce.c", '#include "../tracefs/words.h"', "not in a lower layer"),
        (PurePath("arch/x86/poketrace/site.c"),
         '#include "../../../kernel/poketrace/sync/lock.h"', "not in a lower layer"),
        (ENGINE / "plan/client.c", '#include "chain.h"', "use each other"),
        (ENGINE / "stray.c", "", "in no layer"),
    ]
    return [f"{path} with '{line}'" for path, line, fault in planted
            if fault not in "\n".join(find_faults(sources | {path: line}))]
