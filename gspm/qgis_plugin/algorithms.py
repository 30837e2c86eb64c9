"""The algorithms. Each class's docstring is its help in the dialog."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputRasterLayer,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from .base import (
    Algorithm,
    Choices,
    Source,
    add_factor_pickers,
    factor_arguments,
    load_later,
    optional_features,
)
from .process import installed

MAPS = ("classes", "potential", "uncertainty", "applicability")


class TerrainFactors(Algorithm):
    """Derives slope, aspect, curvatures, wetness and other factors from an elevation model.

    With no factor chosen, it writes gspm's usual set. A model in degrees is projected first.
    """

    def name(self) -> str:
        return "terrain"

    def displayName(self) -> str:
        return "Terrain factors"

    def add_inputs(self) -> None:
        self.addParameter(QgsProcessingParameterRasterLayer("DEM", "Elevation model"))
        self.addParameter(_any_of("FACTORS", "Factors", installed()["factors"]))
        self.addOutput(QgsProcessingOutputMultipleLayers("LAYERS", "Factors"))

    def arguments(self, choices: Choices) -> Iterator[str]:
        # The DEM is positional: the command's name stands where its flag would.
        yield from choices.raster("terrain", "DEM")
        yield from choices.options("--factor", "FACTORS")

    def load_results(self, folder: Path, context: QgsProcessingContext) -> dict[str, Any]:
        paths = [folder / name for name in _written(folder) if name.endswith(".tif")]
        return {"LAYERS": [load_later(context, path, "LAYERS", path == paths[0]) for path in paths]}


class _Mapping(Algorithm):
    def add_map_outputs(self) -> None:
        for name in MAPS:
            self.addOutput(QgsProcessingOutputRasterLayer(name.upper(), name.capitalize()))

    def load_results(self, folder: Path, context: QgsProcessingContext) -> dict[str, Any]:
        paths = {name.upper(): folder / f"{name}.tif" for name in MAPS}
        return {
            key: load_later(context, path, key, shown=key == "CLASSES")
            for key, path in paths.items()
            if path.name in _written(folder)
        }


class PotentialMap(_Mapping):
    """Maps where springs, landslides or the like are likely, from known ones and any factors.

    Give an elevation model or at least one raster. The result folder holds report.html, which
    says how far to trust the map, and project.qgz, which opens every layer.
    """

    def name(self) -> str:
        return "map"

    def displayName(self) -> str:
        return "Potential map"

    def add_inputs(self) -> None:
        add, anything = self.addParameter, Source.TypeVectorAnyGeometry
        add(QgsProcessingParameterFeatureSource("POINTS", "Known points or outlines", [anything]))
        add(QgsProcessingParameterString("SUBJECT", "What they are", "spring"))
        add_factor_pickers(self)
        presets = ["Best map", "As in Khosravi et al. (2018)"]
        add(QgsProcessingParameterEnum("PRESET", "Method", presets, defaultValue=0))
        self.add_advanced(optional_features("ABSENCES", "Known absences", anything))
        self.add_advanced(optional_features("VALIDATE", "Independent inventory", anything))
        self.add_advanced(_any_of("MODELS", "Models to compare", installed()["models"]))
        self.add_advanced(QgsProcessingParameterNumber("SEED", "Seed", defaultValue=0, minValue=0))
        self.add_map_outputs()
        self.addOutput(QgsProcessingOutputHtml("REPORT", "Report"))
        self.addOutput(QgsProcessingOutputFile("PROJECT", "QGIS project"))

    def arguments(self, choices: Choices) -> Iterator[str]:
        yield "map"
        yield from choices.vector("--points", "POINTS")
        yield from factor_arguments(choices)
        yield from choices.vector("--absences", "ABSENCES")
        yield from choices.vector("--validate", "VALIDATE")
        yield from choices.text("--subject", "SUBJECT")
        yield from choices.options("--model", "MODELS")
        yield from ("--seed", str(choices.read("Int", "SEED")))
        if choices.read("Enum", "PRESET"):
            yield from ("--preset", "paper")

    def load_results(self, folder: Path, context: QgsProcessingContext) -> dict[str, Any]:
        files = {"REPORT": str(folder / "report.html"), "PROJECT": str(folder / "project.qgz")}
        return super().load_results(folder, context) | files


class ApplyModel(_Mapping):
    """Applies the model of an earlier potential map to another area or to changed layers.

    Give the same kinds of layers as that map had, under the same names.
    """

    def name(self) -> str:
        return "predict"

    def displayName(self) -> str:
        return "Apply model"

    def add_inputs(self) -> None:
        label = "Result folder of a potential map, or one of its models"
        folder = QgsProcessingParameterFile.Behavior.Folder
        self.addParameter(QgsProcessingParameterFile("MODEL", label, folder))
        add_factor_pickers(self)
        self.add_map_outputs()

    def arguments(self, choices: Choices) -> Iterator[str]:
        yield from ("predict", str(Path(choices.read("File", "MODEL")).resolve()))
        yield from factor_arguments(choices)


def _any_of(name: str, label: str, options: list[str]) -> QgsProcessingParameterEnum:
    return QgsProcessingParameterEnum(name, label, options, allowMultiple=True, optional=True)


def _written(folder: Path) -> list[str]:
    """gspm's own files in a result folder, which may also hold the user's."""
    return list(json.loads((folder / "manifest.json").read_bytes())["sha256"])
