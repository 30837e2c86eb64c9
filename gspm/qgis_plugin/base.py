"""What the three algorithms share: the run settings, the layer pickers, and loading results."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from .layers import raster_arguments, vector_file
from .process import installed, run_gspm

Source = QgsProcessing.SourceType
HEIGHT_UNITS = ("m", "ft", "us-ft", "cm")
# Lithology, soil and land use.
POLYGON_PICKERS = ("POLYGONS", "POLYGONS_2", "POLYGONS_3")


@dataclass
class Choices:
    """What the user filled in, read as gspm's arguments. An empty picker gives none."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext

    def read(self, method: str, name: str) -> Any:
        return getattr(self.algorithm, f"parameterAs{method}")(self.parameters, name, self.context)

    def text(self, flag: str, name: str) -> list[str]:
        return [flag, value] if (value := self.read("String", name).strip()) else []

    def options(self, flag: str, name: str) -> list[str]:
        listed = self.algorithm.parameterDefinition(name).options()
        picked = self.read("Enums", name) if self.parameters.get(name) not in (None, "") else []
        return [word for place in picked for word in (flag, listed[place])]

    def raster(self, flag: str, name: str) -> list[str]:
        layer = self.read("RasterLayer", name)
        return raster_arguments(flag, layer) if layer else []

    def rasters(self, flag: str, name: str) -> Iterator[str]:
        for layer in self.read("LayerList", name):
            yield from raster_arguments(flag, layer)

    def vector(self, flag: str, name: str, with_field: bool = False) -> list[str]:
        layer, chosen = self.read("VectorLayer", name), self.parameters.get(name)
        if isinstance(chosen, QgsProcessingFeatureSourceDefinition):
            source, _ = chosen.source.valueAsString(self.context.expressionContext())
            layer = QgsProcessingUtils.mapLayerFromString(source, self.context)
        if layer is None:
            return []
        field = self.read("String", f"{name}_FIELD") if with_field else ""
        if with_field and not field:
            raise QgsProcessingException(f"Choose which field of {layer.name()} to use.")
        path = vector_file(layer, chosen, self.read("Source", name), self.context)
        return [flag, f"{path}:{field}" if field else str(path)]

    def vectors(self, flag: str, name: str) -> Iterator[str]:
        for layer in self.read("LayerList", name):
            yield from (flag, str(vector_file(layer, None, layer, self.context)))


class Algorithm(QgsProcessingAlgorithm):
    """Runs one gspm command into a folder. Subclasses say what goes in and what is loaded."""

    def add_inputs(self) -> None:
        raise NotImplementedError

    def arguments(self, choices: Choices) -> Iterator[str]:
        raise NotImplementedError

    def load_results(self, folder: Path, context: QgsProcessingContext) -> dict[str, Any]:
        raise NotImplementedError

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(part.split()) for part in (self.__doc__ or "").split("\n\n"))

    def initAlgorithm(self, config: Any = None) -> None:
        self.add_inputs()
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", "Result folder"))
        overwrite = "Replace an earlier result in that folder"
        self.addParameter(QgsProcessingParameterBoolean("OVERWRITE", overwrite, False))
        unit = "Unit of the heights, if gspm asks"
        self.add_advanced(QgsProcessingParameterEnum("Z_UNIT", unit, HEIGHT_UNITS, optional=True))
        memory = "Memory budget, such as 2GB"
        self.add_advanced(QgsProcessingParameterString("MEMORY", memory, optional=True))
        python = "The Python that has gspm (remembered once it works)"
        self.add_advanced(QgsProcessingParameterFile("PYTHON", python, optional=True))

    def add_advanced(self, parameter: QgsProcessingParameterDefinition) -> None:
        parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)

    def prepareAlgorithm(self, parameters: dict, context: QgsProcessingContext, _: Any) -> bool:
        """Read the layers here, on the main thread: they are not safe to touch from another."""
        # gspm repairs invalid geometries and reports them; QGIS would stop at the first.
        context.setInvalidGeometryCheck(QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)
        choices = Choices(self, parameters, context)
        self.python = choices.read("File", "PYTHON") or installed()["python"]
        self.command = [
            *self.arguments(choices),
            *("--output", str(Path(choices.read("FileOutput", "OUTPUT")).resolve())),
            *choices.options("--z-unit", "Z_UNIT"),
            *choices.text("--memory", "MEMORY"),
            *(["--overwrite"] if choices.read("Boolean", "OVERWRITE") else []),
        ]
        return True

    def processAlgorithm(
        self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        folder = run_gspm(self.python, self.command, feedback)
        return {"OUTPUT": str(folder), **self.load_results(folder, context)}


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Applies the .qml beside a raster, which Processing ignores when it loads a result."""

    # QGIS holds only the C++ half of a post-processor, so the Python half must be kept alive.
    alive: ClassVar[list["_Styler"]] = []

    def __init__(self, style: Path, shown: bool) -> None:
        super().__init__()
        self.style, self.shown = style, shown
        self.alive.append(self)

    def postProcessLayer(self, layer: Any, context: QgsProcessingContext, feedback: Any) -> None:
        layer.loadNamedStyle(str(self.style))
        layer.triggerRepaint()
        if node := context.project().layerTreeRoot().findLayer(layer.id()):
            node.setItemVisibilityChecked(self.shown)
            node.setExpanded(self.shown)


def load_later(context: QgsProcessingContext, path: Path, output: str, shown: bool) -> str:
    """Have QGIS add a raster, styled, when the run ends."""
    details = QgsProcessingContext.LayerDetails(path.stem, context.project(), output)
    details.forceName = True
    details.setPostProcessor(_Styler(path.with_suffix(".qml"), shown))
    context.addLayerToLoadOnCompletion(str(path), details)
    return str(path)


def optional_features(name: str, label: str, kind: Any) -> QgsProcessingParameterFeatureSource:
    return QgsProcessingParameterFeatureSource(name, label, [kind], optional=True)


def add_factor_pickers(algorithm: Algorithm) -> None:
    add = algorithm.addParameter
    add(QgsProcessingParameterRasterLayer("DEM", "Elevation model", optional=True))
    for name, label, kind in (
        ("CONTINUOUS", "Rasters of numbers (rainfall, NDVI)", Source.TypeRaster),
        ("CATEGORICAL", "Rasters of classes (land cover)", Source.TypeRaster),
        ("DISTANCE", "Measure distance to (faults, rivers, roads)", Source.TypeVectorAnyGeometry),
    ):
        add(QgsProcessingParameterMultipleLayers(name, label, kind, optional=True))
    for place, name in enumerate(POLYGON_PICKERS):
        label = "More polygons of classes" if place else "Polygons of classes (lithology, soil)"
        put = algorithm.add_advanced if place else add
        put(optional_features(name, label, Source.TypeVectorPolygon))
        put(
            QgsProcessingParameterField(
                f"{name}_FIELD", "Their class field", None, name, optional=True
            )
        )
    add(optional_features("GAUGES", "Gauges to interpolate", Source.TypeVectorPoint))
    add(
        QgsProcessingParameterField(
            "GAUGES_FIELD", "Their value field", None, "GAUGES", optional=True
        )
    )
    add(optional_features("AREA", "Study area", Source.TypeVectorPolygon))


def factor_arguments(choices: Choices) -> Iterator[str]:
    yield from choices.raster("--dem", "DEM")
    yield from choices.rasters("--layer", "CONTINUOUS")
    yield from choices.rasters("--categorical", "CATEGORICAL")
    yield from choices.vectors("--distance", "DISTANCE")
    for name in POLYGON_PICKERS:
        yield from choices.vector("--categorical", name, with_field=True)
    yield from choices.vector("--interpolate", "GAUGES", with_field=True)
    yield from choices.vector("--area", "AREA")
