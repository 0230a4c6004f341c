"""From links between photos to the sets that they form."""

from collections.abc import Hashable, Iterable, Iterator

from scipy.cluster.hierarchy import DisjointSet

Link = tuple[int, int]


def same_key(keys: Iterable[Hashable | None]) -> Iterator[Link]:
    """Links that join the photos with equal keys; None joins nothing."""
    first: dict[Hashable, int] = {}
    for number, key in enumerate(keys):
        if key is not None and first.setdefault(key, number) != number:
            yield first[key], number


def linked_sets(links: Iterable[Link]) -> list[list[int]]:
    sets = DisjointSet()
    for one, other in links:
        sets.add(one)
        sets.add(other)
        sets.merge(one, other)
    return sorted(map(sorted, sets.subsets()))
