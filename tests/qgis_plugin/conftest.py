# These scripts run in QGIS's own Python.
collect_ignore = ["in_qgis"]
