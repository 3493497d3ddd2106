"""Training and predicting on Dask, with the same counting and merging as on one machine."""
