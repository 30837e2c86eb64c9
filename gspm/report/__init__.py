"""Figures, the HTML report, and QGIS styles and projects. Draws results, computes none."""
