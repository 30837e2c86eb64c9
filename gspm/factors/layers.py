"""From the layers that a user lists to planned factors, with every problem collected on the way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import shapely

from gspm import journal
from gspm.errors import InputError, LimitError
from gspm.factors import raster_layers, vector_layers
from gspm.factors.contacts import GEOLOGY
from gspm.factors.density import LineDensity
from gspm.factors.names import Names, safe_name
from gspm.factors.placing import NEARBY, on_grid, open_features, settle_crs
from gspm.factors.plan import Factor, Plan, Planned
from gspm.factors.projection import Pair
from gspm.factors.segments import LINE, Geometries, simple_parts
from gspm.factors.sources import Layer, Source
from gspm.io.raster_sources import is_folder, opens_as_raster, rasters_in
from gspm.io.raster_survey import Survey
from gspm.io.rasters import Raster
from gspm.io.tables import TableOptions
from gspm.io.vectors import Features

DENSITY_BANDWIDTH = 1000.0
_REPEATED_SETTINGS = {"power", "bandwidth"}


@dataclass
class Problems:
    """Faults found so far, so that a user can mend them all at once."""

    found: list[InputError] = field(default_factory=list)

    @contextmanager
    def collected(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found.append(error)

    def stop_if_any(self) -> None:
        messages = list(dict.fromkeys(map(str, self.found)))
        if len(messages) == 1:
            raise self.found[0]
        if messages:
            kind = LimitError if all(isinstance(e, LimitError) for e in self.found) else InputError
            lines = (f"{number}. {text}" for number, text in enumerate(messages, start=1))
            raise kind("\n".join([f"The inputs have {len(messages)} problems.", *lines]))


@dataclass(eq=False)
class Opened:
    """One band or one vector layer. It is `implied` if it came as part of a folder or a stack."""

    layer: Layer
    content: Raster | Features
    implied: bool = False

    @property
    def wish(self) -> str:
        """The name that its factor takes, unless another has it."""
        if self.layer.name or isinstance(self.content, Raster):
            return safe_name(self.layer.name or self.content.name)  # type: ignore[union-attr]
        stem = self.layer.layer or self.layer.stem
        if self.layer.kind == "distance":
            return safe_name(f"{stem}_distance")
        by_column = self.layer.kind != "categorical" or self.layer.path is None
        return safe_name(str(self.layer.column) if by_column else stem)


def open_layers(
    layers: Sequence[Layer], others: Sequence[Source], table: TableOptions, problems: Problems
) -> list[Opened]:
    """Open every layer. A folder's file or a stack's band that is also named is taken once.

    `others` are the DEM, the area and the bias, which may lie in a folder of layers.
    """
    named = {
        source.path.resolve() for source in (*layers, *others) if source.path and not source.band
    }
    opened: list[Opened] = []
    for layer in layers:
        members = [layer]
        if layer.path and is_folder(layer.path):
            members = []
            with problems.collected():
                members = _members(layer, layer.path, named)
        for member in members:
            with problems.collected():
                opened += _open(member, table, implied=member is not layer)
    bands = {_band_id(item) for item in opened if not item.implied}
    return [item for item in opened if not (item.implied and _band_id(item) in bands)]


def _members(layer: Layer, folder: Path, named: set[Path]) -> list[Layer]:
    paths = [path for path in rasters_in(folder) if path.resolve() not in named]
    return [layer.model_copy(update={"path": path, "name": None}) for path in paths]


def _band_id(item: Opened) -> Any:
    return (item.content.origin, item.content.band) if isinstance(item.content, Raster) else None


def _open(layer: Layer, table: TableOptions, implied: bool) -> list[Opened]:
    may_be_raster = not layer.column and layer.kind not in ("distance", "interpolate")
    if not (layer.is_raster or (may_be_raster and layer.path and opens_as_raster(layer.path))):
        features = open_features(layer, table)
        return [Opened(vector_layers.with_kind(layer, features), features)]
    bands = raster_layers.open_rasters(layer)
    if layer.kind in ("distance", "interpolate"):
        raise InputError(
            f"{layer.label} is a raster, and --{layer.kind} needs a vector file or a table. "
            "If it already holds the factor, give it with --layer."
        )
    if len(bands) > 1:
        layer, implied = layer.model_copy(update={"name": None}), True
    return [Opened(layer, band, implied) for band in bands]


@dataclass
class Planner:
    """Adds layers to a plan, and a row for each to the table of inputs.

    `probes` are points spread over the study area, and `grid_raster` the raster behind the grid.
    """

    plan: Plan
    grid_raster: Raster
    probes: Pair
    problems: Problems
    derived: bool
    rings: list[float]
    jobs: int
    rows: list[dict[str, str]] = field(default_factory=list)
    errors: list[dict[str, object]] = field(default_factory=list)

    def add_layers(self, opened: Sequence[Opened]) -> None:
        """Layers named one by one choose their names first, so they replace a folder's."""
        self.names = Names(self.plan.dem_factors)
        for implied in (False, True):
            batch = [item for item in opened if item.implied == implied]
            named = zip(self.names.claim([item.wish for item in batch]), batch, strict=True)
            wanted = [(name, item) for name, item in named if self._is_wanted(name, item)]
            rasters = {
                i.content: i.layer.kind != "continuous" or bool(self.plan.like)
                for _, i in wanted
                if isinstance(i.content, Raster)
            }
            surveys = iter(raster_layers.surveyed(rasters, self.jobs))
            for name, item in wanted:
                with self.problems.collected():
                    if isinstance(item.content, Raster):
                        self._add_raster(name, item.layer, item.content, next(surveys))
                    else:
                        self._add_vector(name, item.layer, item.content)

    def _is_wanted(self, name: str, item: Opened) -> bool:
        if self.plan.like and not self._trained(name):
            journal.note(f"{item.content.label} is not a factor of the model, and is left out.")
            return False
        if name != item.wish:
            journal.note(
                f"{item.content.label} is called {name!r}, because {item.wish!r} is taken. "
                f"{item.layer.how_to_set('name', 'NAME')} renames it."
            )
        return True

    def _trained(self, name: str) -> Factor | None:
        return self.plan.like.factor(name) if self.plan.like else None

    def checked(
        self, raster: Raster, source: Source, survey: Survey | InputError
    ) -> tuple[Raster, raster_layers.Contents, float]:
        """Settle a raster's nodata, and measure its overlap with the study area."""
        share = raster_layers.require_overlap(raster, source, self.plan.grid, self.probes)
        return *raster_layers.settle_nodata(raster, source, survey), share

    def placed(
        self, source: Source, features: Features, margin: float = 0
    ) -> tuple[Features, Geometries]:
        features = settle_crs(features, source, self.plan.grid, self.grid_raster.crs)
        return features, on_grid(features, source, self.plan.grid, margin)

    def _add_raster(
        self, name: str, layer: Layer, raster: Raster, survey: Survey | InputError
    ) -> None:
        raster, contents, share = self.checked(raster, layer, survey)
        factor, raster = raster_layers.raster_factor(
            name, raster, layer, contents, self._trained(name)
        )
        row = raster_layers.describe_raster(raster, contents, factor.kind, self.plan.grid, share)
        self._add(Planned(factor, raster, raster.label), layer, row)

    def _add_vector(self, name: str, layer: Layer, features: Features) -> None:
        grid, trained = self.plan.grid, self._trained(name)
        if trained:
            layer = layer.model_copy(update=trained.settings | {"rings": trained.rings})
        reaches = layer.kind in ("distance", "interpolate")
        features, placed = self.placed(layer, features, NEARBY if reaches else 0)
        parts, label = simple_parts(placed)[0], features.label
        if layer.kind == "distance":
            rings = self.rings if layer.rings is None else layer.rings
            factor, surface = vector_layers.distance_factor(name, parts, rings, grid)
        elif layer.kind == "interpolate":
            factor, surface = vector_layers.gauge_factor(name, layer, features, placed, grid)
            self.errors.append(vector_layers.interpolation_error(name, surface))
        else:
            vector_layers.require_cover(features, layer, parts, grid, self.probes)
            factor, surface = vector_layers.polygon_factor(
                name, layer, features, placed, grid, trained
            )
            label = f"{label}:{layer.column}"
        factor.settings = layer.model_dump(include=_REPEATED_SETTINGS, exclude_none=True)
        row = vector_layers.describe_vector(features, placed, grid)
        self._add(Planned(factor, surface, label), layer, row)
        if layer.kind == "distance":
            self._add_density(name, layer, parts[shapely.get_dimensions(parts) == LINE])

    def _add(self, planned: Planned, layer: Layer, row: dict[str, str]) -> None:
        factor = planned.factor
        self.plan.layers.append(planned)
        self.rows.append(row | {"role": f"{factor.name} ({factor.kind})"})
        if factor.kind == "categorical" and not factor.rings:
            is_geology = bool(GEOLOGY.search(f"{factor.name} {layer.column or ''}"))
            name = self._extra(f"{factor.name}_contact_distance", layer, "contacts", is_geology)
            if name:
                contacts = Factor(name, unit="m", derived=True, origin="contacts")
                self.plan.layers.append(Planned(contacts, planned, name))

    def _add_density(self, parent: str, layer: Layer, lines: Geometries) -> None:
        wish = f"{parent.removesuffix('_distance')}_density"
        if len(lines) and (name := self._extra(wish, layer, "density", True)):
            factor = Factor(name, unit="km/km²", derived=True, origin="density")
            surface = LineDensity(self.plan.grid, lines, layer.bandwidth or DENSITY_BANDWIDTH)
            self.plan.layers.append(Planned(factor, surface, name))

    def _extra(self, wish: str, layer: Layer, setting: str, sensible: bool) -> str | None:
        """Name a derived factor, if it is to be added."""
        asked, trained = getattr(layer, setting), self._trained(wish)
        if self.plan.like:
            wanted = bool(trained and trained.derived and wish not in self.names)
        else:
            wanted = self.derived and sensible if asked is None else asked
        if not wanted:
            return None
        (name,) = self.names.claim([wish])
        if asked is None and not self.plan.like:
            journal.note(
                f"{name} is derived from {layer.label}; "
                f"{layer.how_to_set(setting, 'false')} or --no-derived leaves it out."
            )
        return name
