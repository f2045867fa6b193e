"""Reports: data frames in, one self-contained HTML file out. Nothing here imports Django."""
