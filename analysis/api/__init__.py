"""The researcher's API. Each route calls the function that the admin and the commands call."""
