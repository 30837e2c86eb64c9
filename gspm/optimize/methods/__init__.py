"""One module for each optimiser. Its file name is the name of the method.

A module defines ``iterate(swarm, **options)``, a generator that moves the
`gspm.optimize.swarm.Swarm` and yields after each iteration, for as long as it is asked to.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from pkgutil import iter_modules

METHODS: dict[str, Callable[..., Iterator[None]]] = {
    module.name: import_module(f"{__name__}.{module.name}").iterate
    for module in iter_modules(__path__)
}
