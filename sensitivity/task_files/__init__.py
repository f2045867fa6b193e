"""A task as plain values, which the database and the library both go by. No Django."""
