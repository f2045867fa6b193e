"""Label studies, in which people choose a text's label."""
