"""Classification tasks: their definitions, and finding the model that a task or a run names."""
