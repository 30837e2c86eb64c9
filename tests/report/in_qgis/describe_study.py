"""Open a study's project and rasters in QGIS, and print what shows. Arguments: STUDY PICTURES."""

import json
import os
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsLayerTreeModel,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QSize


def render(layers, like, path):
    """Draw `layers` with one pixel for each cell of the raster `like`."""
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(like.crs())
    settings.setExtent(like.extent())
    settings.setOutputSize(QSize(like.width(), like.height()))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))


def describe_layer(node, legends):
    layer = node.layer()
    raster = isinstance(layer, QgsRasterLayer)
    return {
        "name": layer.name(),
        "valid": layer.isValid(),
        "visible": node.isVisible(),
        "source": layer.source(),
        "renderer": layer.renderer().type(),
        "features": None if raster else layer.featureCount(),
        "legend": [str(entry.data(0)) for entry in legends.layerLegendNodes(node)],
    }


def describe_raster(path, picture):
    layer = QgsRasterLayer(str(path))
    render([layer], layer, picture)
    return {
        "renderer": layer.renderer().type(),
        "legend": [(label, colour.name()) for label, colour in layer.legendSymbologyItems()],
        "picture": str(picture),
    }


def main(folder, pictures):
    project = QgsProject.instance()
    assert project.read(str(folder / "project.qgz")), project.error()
    root = project.layerTreeRoot()
    legends = QgsLayerTreeModel(root)
    render(root.checkedLayers(), project.mapLayersByName("Classes")[0], pictures / "project.png")
    view = project.viewSettings().defaultViewExtent()
    return {
        "crs": project.crs().authid(),
        "view": [view.xMinimum(), view.yMinimum(), view.xMaximum(), view.yMaximum()],
        "picture": str(pictures / "project.png"),
        "groups": {
            group.name(): [describe_layer(node, legends) for node in group.findLayers()]
            for group in root.children()
        },
        "rasters": {
            path.relative_to(folder).as_posix(): describe_raster(path, pictures / f"{number}.png")
            for number, path in enumerate(sorted(folder.rglob("*.tif")))
        },
    }


application = QgsApplication([], False)
application.initQgis()
print(json.dumps(main(Path(sys.argv[1]), Path(sys.argv[2]))), flush=True)
os._exit(0)  # QGIS 3.22 can crash while Python tears its objects down
