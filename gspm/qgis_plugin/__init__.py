"""gspm in QGIS's Processing toolbox. QGIS's own Python loads this, so it never imports gspm."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """The entry point that QGIS calls."""
    from .provider import Plugin

    return Plugin()
