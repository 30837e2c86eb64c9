"""The figures and report page of a water quality index."""
