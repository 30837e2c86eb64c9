"""Background draws, thinning, and random and spatial splits."""
