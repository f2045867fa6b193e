"""Networks without pretraining, for the baselines and the Boolean lab."""
