"""Statistics: data frames in, results out. Nothing here imports Django."""
