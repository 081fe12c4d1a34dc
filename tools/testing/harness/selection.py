# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that names the tests, leaves out the unwanted, and shares guests among them."""

import fcntl
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Protocol

import pytest

from .guest import Guest
from .run import this_run

RUN = this_run()
TESTS_PER_BOOT = 12

named, only_if, alone = pytest.mark.named, pytest.mark.only_if, pytest.mark.alone
slow = only_if(RUN.target == "test-full")
on_x86 = only_if("x86" in RUN.arches)
on_base = only_if(RUN.variant in ("", "base"))


class Case(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def setting(self) -> Hashable:
        """Cases in which this is the same can share a guest."""


def for_each(names: str, values: list[Any]) -> pytest.MarkDecorator:
    """With no values there is no test, where pytest would count a skipped one."""
    return pytest.mark.parametrize(names, values) if values else only_if(False)


def sharing_guests(cases: Iterable[Case]) -> pytest.MarkDecorator:
    """Gives a test each case, and a guest that has perhaps run some of the others."""
    alike = defaultdict(list)
    for case in cases:
        if RUN.wants(case.title):
            alike[case.setting].append(case)
    boots = [(start, group[start:start + TESTS_PER_BOOT]) for group in alike.values()
             for start in range(0, len(group), TESTS_PER_BOOT)]
    # In this order, the workers begin by building different kernels.
    boots.sort(key=lambda boot: (boot[0], -len(boot[1])))
    return for_each("case, guest", [
        pytest.param(case, guest, marks=[named("{case.title}"),
                                         pytest.mark.xdist_group(f"boot-{boot[0].title}")])
        for _, boot in boots for guest in [Guest()] for case in boot])


def parameters(item: pytest.Item | None) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


def title(item: pytest.Item) -> str:
    template: str = next(item.iter_markers("named")).args[0]
    return template.format(test=item.name.partition("[")[0].removeprefix("test_"),
                           **parameters(item))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    wanted = [item for item in items if all(mark.args[0] for mark in item.iter_markers("only_if"))
              and RUN.wants(title(item))]
    items[:] = sorted(wanted, key=lambda item: bool(item.get_closest_marker("alone")))


@pytest.fixture(autouse=True)
def turn(request: pytest.FixtureRequest) -> Iterator[None]:
    with open(RUN.result(".ktap")) as lock:
        is_alone = request.node.get_closest_marker("alone")
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    guest = parameters(item).get("guest")
    if guest and guest is not parameters(nextitem).get("guest"):
        guest.stop()
