"""What work earns, and what a study can come to cost."""
