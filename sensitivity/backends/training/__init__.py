"""Training task models, baselines and samplers."""
