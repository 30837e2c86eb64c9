"""Background draws, thinning, and random and spatial splits."""

from gspm.sampling.splits import BlockFolds, ClusterFolds, DistanceMatchedFolds, RandomFolds

__all__ = ["BlockFolds", "ClusterFolds", "DistanceMatchedFolds", "RandomFolds"]
