"""A participant's path through a study of any kind, from arrival to the exit."""
