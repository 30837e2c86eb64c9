"""Map FOLDER/stack.tif with a forest grown on FOLDER/samples.npz, and print the seconds."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from pyspatialml import Raster
from sklearn.ensemble import RandomForestRegressor

folder, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
samples = np.load(folder / "samples.npz")
# On labels of 0 and 1 this grows the very trees of gspm's classifier, and it predicts one column
# where scikit-learn's classifier would take longer over two.
forest = RandomForestRegressor(**settings, n_jobs=-1).fit(samples["X"], samples["y"])

start = time.perf_counter()
stack = Raster(str(folder / "stack.tif"))
stack.block_shape = (512, 512)
stack.predict(forest, file_path=str(folder / "peer.tif"), dtype="float32")
print(json.dumps(time.perf_counter() - start))
