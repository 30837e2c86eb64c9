"""The study grid, and sources turned into one aligned, lazy stack of factors."""
